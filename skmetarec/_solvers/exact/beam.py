"""Beam search: the layered search, cut down to its most promising moves."""

import numpy as np

from .budget import Budget
from .layers import Expander, Layer
from .local_search import descend
from .search import MEMORY


def beam_search(expander: Expander, budget: Budget) -> None:
    """Follow from each layer to the next as many moves as the budget allows."""
    if budget.exhausted:
        return
    problem, best = expander.problem, expander.best
    expander.ceiling = np.inf
    layer = last = expander.first_layer(budget)
    move_work = 3 * expander.state_work
    # A state may come with a move for every column.
    widest = max(MEMORY / 4 / (8 * problem.n_rows + 50 * problem.n_columns), 1)
    while len(layer.bounds) and not budget.exhausted:
        last, depth = layer, layer.paths.shape[1]
        # The late places matter least, and a beam seldom lives to see them.
        share = budget.part(budget.left / max((len(best.path) - depth) / 2, 4))
        ranked = np.argsort(layer.estimates, kind="stable")
        budget.spend(60 * len(ranked))
        moves = np.sort(ranked[: int(np.clip(share.left / move_work, 1, widest))])
        parts = []
        for start in range(0, len(moves), expander.batch):
            batch = moves[start : start + expander.batch]
            parts.append(expander.expand(layer, batch, share))
            if budget.exhausted:
                break
        layer = Layer.join(parts)
        move_work = share.spent / len(moves)

    # A beam that dies out may still have found a better start than the best order's.
    for move in np.argsort(last.estimates, kind="stable")[:20]:
        if budget.exhausted:
            break
        head = np.append(last.paths[last.parents[move]], last.columns[move])
        prefix = np.concatenate([head, best.path[~np.isin(best.path, head)]])
        best.offer(descend(problem, prefix, budget))
