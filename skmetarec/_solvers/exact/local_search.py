"""Improve an order by moving single columns."""

import numpy as np

from .budget import Budget
from .problem import Problem


def descend(problem: Problem, prefix: np.ndarray, budget: Budget) -> np.ndarray:
    """Return the order that starts with `prefix`, once no move improves it."""
    order = problem.complete(prefix)
    while not budget.exhausted:
        states = problem.states(order)
        work = 80e3 + len(states) * (
            problem.gain_work + 13 * problem.n_rows + 5 * problem.n_columns + 2000
        )
        work += problem.call_work
        if work > budget.left or not problem.can_hold(len(states)):
            break
        budget.spend(work)
        if not _apply_moves(order, *_best_moves(problem, order, states)):
            break
    return order


def _best_moves(
    problem: Problem, order: np.ndarray, states: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find each column's best move forward and back: savings, sources and targets."""
    length = len(states) - 1
    places = np.arange(length)
    gains = problem.gains(states[:-1])[:, order]
    own = gains[places, places]

    # Moving a column forward replaces, in every state it passes, the newest column.
    forward = np.triu(gains - own[:, None], 1)[::-1].cumsum(axis=0)[::-1]

    # Moving it back brings the next column into every state it passes, but loses
    # what it alone contributed: the margin over each row's runner-up.
    runner_up = np.maximum(problem.regrets[order[:length]], states[:-1])
    margin = np.minimum.accumulate(runner_up) - states[1:]
    owner = np.maximum.accumulate((states[1:] < states[:-1]) * places[:, None])
    owner += places[:, None] * length
    loss = np.bincount(owner.ravel(), margin.ravel(), length**2).reshape(length, -1)
    back = np.tril(own[:, None] - loss, -1).cumsum(axis=0)

    return (
        np.concatenate([forward.max(axis=0), back.max(axis=0)]),
        np.concatenate([np.arange(len(order)), places]),
        np.concatenate([forward.argmax(axis=0), back.argmax(axis=0)]),
    )


def _apply_moves(
    order: np.ndarray, savings: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> bool:
    """Make the best moves whose spans do not overlap, so that their savings add up."""
    useful = np.flatnonzero(savings > 0)
    useful = useful[np.argsort(-savings[useful], kind="stable")]
    touched = 0
    for source, target in zip(
        sources[useful].tolist(), targets[useful].tolist(), strict=True
    ):
        span = (2 << max(source, target)) - (1 << min(source, target))
        if not touched & span:
            touched |= span
            column = order[source]
            if source < target:
                order[source:target] = order[source + 1 : target + 1]
            else:
                order[target + 1 : source + 1] = order[target:source]
            order[target] = column
    return touched != 0
