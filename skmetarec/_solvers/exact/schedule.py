"""How the budget is shared between finding better orders and proving them optimal."""

import math

from .beam import beam_search
from .bounds import relax, step_work
from .budget import MILLISECOND, SECOND, Budget
from .layers import Expander
from .local_search import descend
from .problem import Incumbent, Problem
from .search import search
from .subsets import cost_table, first_optimum, subsets_work

# Each search aims at this many times the work of the one before.
_GROWTH = 6.0
_MAX_STEPS = 500


def solve_if_easy(problem: Problem, best: Incumbent, budget: Budget) -> bool:
    """Try the methods that need no preparation; tell whether they settled it."""
    best.offer(problem.totals.argmin(keepdims=True))
    if best.cost == 0:
        return True
    table_work = subsets_work(problem)
    if table_work > min(2 * MILLISECOND, budget.left):
        best.offer(descend(problem, best.path, budget.part(budget.left / 3)))
        attempt = min(40 * MILLISECOND, table_work / 2, budget.left / 3)
        if search(Expander(problem, best), math.inf, budget.part(attempt)):
            return True
    return table_work <= SECOND / 5 and _solve_by_table(problem, best, budget)


def solve(problem: Problem, best: Incumbent, budget: Budget) -> None:
    """Improve the order and the bound until they meet or the budget ends."""
    table_work = subsets_work(problem)
    if table_work <= 0.7 * budget.left:
        if not _climb(problem, best, budget.part(table_work / 4)):
            _solve_by_table(problem, best, budget)
    else:
        _climb(problem, best, budget)


def _solve_by_table(problem: Problem, best: Incumbent, budget: Budget) -> bool:
    table = (
        cost_table(problem, budget) if subsets_work(problem) <= budget.left else None
    )
    if table is not None:
        best.offer(first_optimum(table, problem))
        best.raise_bound(best.cost)
    return table is not None


def _climb(problem: Problem, best: Incumbent, budget: Budget) -> bool:
    """Search under a rising ceiling on the cost; tell whether that settled it.

    A search that ends proves that no order is within its ceiling, so the bound rises
    as time passes. Work grows about exponentially with the ceiling, which makes all
    searches but the last cheap, and lets each be sized from the two before.
    """
    best.offer(descend(problem, best.path, budget.part(budget.left / 3)))
    improver = _Improver(Expander(problem, best))
    improver.run(30 * MILLISECOND, budget)
    step, work = (best.cost - best.bound) / 8, MILLISECOND
    while not (budget.exhausted or best.proven):
        last = best.bound + 2 * step > best.cost and budget.left > _GROWTH**2 * work
        ceiling = best.cost if last else best.bound + math.floor(step)
        attempt = budget.part(max(3 * _GROWTH**2 * work, improver.effort))
        ended = search(improver.expander, ceiling, attempt)
        if ended and ceiling >= best.cost:
            return True
        growth, work = max(attempt.spent / work, 1.01), max(attempt.spent, 1)
        improver.run(work * _GROWTH / 3, budget)
        aim = min(_GROWTH, 0.8 * budget.left / work)
        if aim < 1.1:
            beam_search(improver.expander, budget)
            break
        step *= min(_log(aim) / _log(growth), 2) if ended else 0.25
    if best.proven:
        # A tied order that the tie rule prefers may still be unseen.
        search(improver.expander, math.inf, budget.part(max(budget.spent, SECOND / 2)))
    return best.proven


class _Improver:
    """Runs the relaxation and the beam, each time with much more effort than before."""

    def __init__(self, expander: Expander) -> None:
        self.expander = expander
        self.effort = 0.0
        self._n_steps = 0

    def run(self, effort: float, budget: Budget) -> None:
        expander = self.expander
        problem, best = expander.problem, expander.best
        one_step = step_work(problem, best)
        if problem.hits is None:
            # On real scores the search gets nowhere without prices.
            effort = max(effort, 150 * one_step)
        effort = min(effort, budget.left / 2)
        if effort <= 3 * self.effort or best.proven:
            return
        self.effort = effort
        part = budget.part(effort)
        n_steps = int(min(effort / one_step / 3, _MAX_STEPS))
        if n_steps >= max(2 * self._n_steps, 10):
            self._n_steps = n_steps
            expander.relaxation = relax(
                problem, best, expander.relaxation, n_steps, part
            )
        if not best.proven:
            beam_search(expander, part)


def _log(value: float) -> float:
    """Round the logarithm, whose last digit differs between C libraries."""
    return round(math.log(value), 6)
