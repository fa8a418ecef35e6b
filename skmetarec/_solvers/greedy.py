"""The greedy loop."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .gains import CountGains, Gains, ScoreGains
from .ties import Ties


def greedy_picks(gains: Gains, choose: Callable[[Any], Any], n_picks: int) -> list[Any]:
    """Take the largest gain, up to `n_picks` times or until none is left."""
    picks: list[Any] = []
    while len(picks) < n_picks and len(leaders := gains.leaders()):
        picks.append(choose(leaders))
        gains.take(picks[-1])
    return picks


def n_places(n_queries: int | None, n_algorithms: int) -> int:
    """Return the number of places to optimise."""
    return n_algorithms if n_queries is None else min(n_queries, n_algorithms)


def greedy_order(
    X: NDArray[Any],
    weights: NDArray[Any] | None,
    ties: Ties,
    n_queries: int | None = None,
) -> NDArray[np.intp]:
    """Return Greedy's complete order on a bool or float matrix without NaN."""
    n_picks = n_places(n_queries, X.shape[1])
    if X.dtype.kind == "b" and weights is None:
        return ties.complete(
            greedy_picks(CountGains(X, ties.sums), ties.choose, n_picks)
        )
    # Before any query there is no best score to gain on: the best mean starts.
    first = ties.choose((ties.mean_levels == 0).nonzero()[0])
    gains = ScoreGains(X, weights, X[:, first])
    return ties.complete([first, *greedy_picks(gains, ties.choose, n_picks - 1)])
