"""Dynamic programming over all subsets of a few columns.

Tables are indexed by the bit mask of the columns that are *not yet* tried.
"""

import math
from functools import cache

import numpy as np

from ..sums import row_blocks
from .budget import Budget
from .problem import Problem

MAX_COLUMNS = 26  # a table of 512 MB
_LOW_BITS = 12


def subsets_work(problem: Problem) -> float:
    """Return the work of `cost_table`; infinite if its table would be too large."""
    n = problem.n_columns
    if n > MAX_COLUMNS:
        return math.inf
    return 30e3 * n + 1.3 * n * 2**n + 25 * problem.regrets.size


def regret_table(regrets: np.ndarray) -> np.ndarray:
    """Return the regret that is left for each set of untried columns."""
    n = len(regrets)
    table = np.zeros(2**n)
    for rows in row_blocks(regrets.shape[1], n):
        # A row pays the step to its next best column while all better ones are untried.
        block = regrets[:, rows].T
        ranking = block.argsort(axis=1)
        steps = np.diff(np.take_along_axis(block, ranking, axis=1), axis=1)
        masks = (1 << ranking[:, :-1]).cumsum(axis=1)
        np.add.at(table, masks.ravel(), steps.ravel().astype(float))
    for bit in range(n):
        halves = table.reshape(-1, 2, 2**bit)
        if bit < 3:
            # NumPy is slow on many short runs, so walk a few long strided ones.
            for offset in range(2**bit):
                halves[:, 1, offset] += halves[:, 0, offset]
        else:
            halves[:, 1] += halves[:, 0]
    return table


def cost_table(problem: Problem, budget: Budget) -> np.ndarray | None:
    """Return each set's regret plus the least cost to come; None if time runs out."""
    n = problem.n_columns
    low = min(n, _LOW_BITS)
    table = regret_table(problem.regrets).reshape(-1, 2**low)
    # Sets are grouped by their high bits, so that each step handles whole rows.
    for n_high, (highs, below) in enumerate(_by_size(n - low)):
        for part in row_blocks(len(highs), 2**low, 2**17):
            if budget.out_of_time:
                return None
            block = table[highs[part]].T.copy()
            to_come = np.full(block.shape[::-1], np.inf)
            for rows in below[:, part]:
                np.minimum(to_come, table[rows], out=to_come)
            to_come = to_come.T.copy()
            for n_low, (lows, smaller) in enumerate(_by_size(low)):
                if n_high + n_low < max(n - problem.horizon, 1):
                    block[lows] = 0
                else:
                    least = block.take(smaller, axis=0).min(axis=0, initial=np.inf)
                    block[lows] += np.minimum(least, to_come[lows], out=least)
            table[highs[part]] = block.T
    budget.spend(subsets_work(problem))
    return table.ravel()


def first_optimum(table: np.ndarray, problem: Problem) -> np.ndarray:
    """Return the first places of the lexicographically smallest optimal order."""
    path, untried = [], len(table) - 1
    for _ in range(problem.horizon):
        path.append(_best_next(table, untried)[0])
        untried ^= 1 << path[-1]
    return np.array(path)


def draw_optimum(
    table: np.ndarray, problem: Problem, rng: np.random.RandomState
) -> np.ndarray:
    """Return the first places of an order drawn uniformly from all optimal ones."""

    @cache
    def n_optima(untried: int) -> int:
        size = untried.bit_count()
        if table[untried] == 0 or size <= problem.n_columns - problem.horizon:
            return math.factorial(size)
        return sum(n_optima(untried ^ 1 << c) for c in _best_next(table, untried))

    path, untried = [], len(table) - 1
    for _ in range(problem.horizon):
        columns = _best_next(table, untried)
        counts = np.array([n_optima(untried ^ 1 << c) for c in columns])
        path.append(int(rng.choice(columns, p=counts / counts.sum())))
        untried ^= 1 << path[-1]
    return np.array(path)


def _best_next(table: np.ndarray, untried: int) -> list[int]:
    columns = [c for c in range(untried.bit_length()) if untried >> c & 1]
    costs = [table[untried ^ 1 << c] for c in columns]
    least = min(costs)
    return [c for c, cost in zip(columns, costs, strict=True) if cost == least]


@cache
def _by_size(n_bits: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each size: the sets, and under each the sets with one member fewer."""
    sets, bits = np.arange(2**n_bits), 1 << np.arange(n_bits)
    groups = []
    for size in range(n_bits + 1):
        members = sets[np.bitwise_count(sets) == size]
        held = members[:, None] & bits
        groups.append((members, members ^ held[held > 0].reshape(len(members), size).T))
    return groups
