"""Greedy+: a greedy run from every first algorithm, many runs at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from .curve import best_so_far
from .gains import RECOUNT, TOLERANCE, ScoreGains, overtaken
from .greedy import greedy_order, greedy_picks, n_places
from .sums import column_sums, row_blocks
from .ties import Ties

# The largest array of a batch of runs, in cells.
BATCH_CELLS = 2**23


def greedy_plus_order(
    X: NDArray[Any],
    weights: NDArray[Any] | None,
    ties: Ties,
    n_queries: int | None = None,
) -> NDArray[np.intp]:
    """Return Greedy+'s complete order on a bool or float matrix without NaN."""
    n_rows, n_columns = X.shape
    places = n_places(n_queries, n_columns)
    # Greedy's own run comes first: its loss is the one that the others must match.
    order = greedy_order(X, weights, ties, n_queries)
    ceiling = X.max(axis=1)
    losses = np.full(n_columns, np.inf)
    losses[order[0]] = 0.0
    for rows in row_blocks(n_rows, places):
        regret = np.subtract(
            ceiling[rows, None], best_so_far(X[rows], order[:places]), dtype=float
        )
        losses[order[0]] += column_sums(
            regret, None if weights is None else weights[rows]
        ).sum()
    heads = {order[0]: order[:places]}

    X = np.ascontiguousarray(X)
    starts = np.argsort(ties.mean_levels, kind="stable")
    starts = starts[starts != order[0]]
    kind = BinaryRuns if X.dtype.kind == "b" else ScoreRuns
    for batch in row_blocks(len(starts), max(n_rows, n_columns), BATCH_CELLS):
        runs = kind(X, weights, ceiling, starts[batch], places, losses.min())
        greedy_picks(runs, ties.choose_each, places - 1)
        for head, loss in runs.finish():
            heads[head[0]], losses[head[0]] = head, loss
    return ties.complete(heads[_least(losses, ties)])


def best_start_order(
    X: NDArray[Any],
    weights: NDArray[Any] | None,
    ties: Ties,
    n_queries: int | None,
    *,
    chances: bool,
    cost: NDArray[Any] | None,
) -> NDArray[np.intp]:
    """Return Greedy+'s order with chances or costs, for which runs go one by one.

    A run's loss is the cost of each query times the regret that is left before it.
    """
    places = n_places(n_queries, X.shape[1])
    floor, ceiling = X.min(axis=1, keepdims=True), X.max(axis=1, keepdims=True)
    orders, losses = [], np.empty(X.shape[1])
    for first in range(X.shape[1]):
        orders.append(
            greedy_order(
                X, weights, ties, places, chances=chances, cost=cost, first=first
            )
        )
        queries = orders[-1][: places + 1]
        if chances:
            after = (1 - X[:, queries]).cumprod(axis=1) * (ceiling > 0)
        else:
            after = np.subtract(ceiling, best_so_far(X, queries), dtype=float)
        start = ceiling > 0 if chances else np.subtract(ceiling, floor, dtype=float)
        before = np.hstack([start, after[:, :-1]])
        losses[first] = column_sums(
            before if cost is None else before * cost[:, queries], weights
        ).sum()
    return orders[_least(losses, ties)]


def _least(losses: NDArray[Any], ties: Ties) -> int:
    return ties.choose((losses <= losses.min() * (1 + TOLERANCE)).nonzero()[0])


class Runs:
    """Greedy runs that advance together, one per row of each array.

    A run's loss is the area between its curve and the best possible one. Runs leave
    when they have nothing to gain, or can no longer match the loss `to_match`.
    """

    def __init__(
        self,
        X: NDArray[Any],
        weights: NDArray[Any] | None,
        ceiling: NDArray[Any],
        starts: NDArray[np.intp],
        places: int,
        to_match: float,
    ) -> None:
        self.X, self.ceiling, self.places, self.to_match = X, ceiling, places, to_match
        self.weights = np.ones(len(X)) if weights is None else weights
        self.heads = starts[:, None]
        self.best = np.ascontiguousarray(X.T[starts])
        self.regret = self._regret()
        self.loss = self.regret.copy()
        self.finished: list[tuple[NDArray[np.intp], float]] = []
        self._keep(self._hopeful(self.loss))

    def leaders(self) -> NDArray[np.bool_]:
        """Return a mask of the largest gains, a row for each run that goes on."""
        if not len(self.heads):
            return np.empty((0, 0), dtype=bool)
        gains, top, tolerance = self._gains()
        # Gains never rise, so the regret falls by at most `top` at each place left.
        steps = np.minimum(self.regret // top, self.places - self.heads.shape[1])
        least = self.loss + steps * (self.regret - top * (steps + 1) / 2)
        hopeful = self._hopeful(least)
        self._keep(hopeful)
        return (gains >= (top - tolerance)[:, None])[hopeful]

    def take(self, columns: NDArray[np.intp]) -> None:
        """Add one column to each run."""
        self.heads = np.column_stack([self.heads, columns])
        self._raise_best(self.X.T[columns])
        self.regret = self._regret()
        self.loss += self.regret
        self._keep(self._hopeful(self.loss))

    def finish(self) -> list[tuple[NDArray[np.intp], float]]:
        """Return the first places and the loss of every run that was not given up."""
        return self.finished + list(zip(self.heads, self.loss, strict=True))

    def _hopeful(self, least: NDArray[Any]) -> NDArray[np.bool_]:
        viable = least <= self.to_match * (1 + 1e-9)
        done = viable & (self.regret == 0)
        if done.any():
            self.finished += zip(self.heads[done], self.loss[done], strict=True)
            self.to_match = min(self.to_match, self.loss[done].min())
        return viable & ~done

    def _keep(self, runs: NDArray[np.bool_]) -> None:
        if not runs.all():
            self.heads, self.best = self.heads[runs], self.best[runs]
            self.regret, self.loss = self.regret[runs], self.loss[runs]
            self._dropped(runs)

    def _regret(self) -> NDArray[np.float64]:
        return np.subtract(self.ceiling, self.best, dtype=float) @ self.weights

    def _raise_best(self, scores: NDArray[Any]) -> None:
        np.maximum(self.best, scores, out=self.best)

    def _dropped(self, kept: NDArray[np.bool_]) -> None:
        pass

    def _gains(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Return the gains, each run's largest, and the distance that is a tie."""
        raise NotImplementedError


class BinaryRuns(Runs):
    """On successes and failures, all gains are one matrix product."""

    def _gains(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        # Counts are exact in single precision, which halves the work.
        counting = len(self.X) < 2**24 and (self.weights == 1).all()
        dtype = np.float32 if counting else np.float64
        gains = np.zeros((len(self.best), self.X.shape[1]), dtype=dtype)
        for rows in row_blocks(*self.X.shape, BATCH_CELLS // 8):
            unsolved = (~self.best[:, rows]).astype(dtype)
            if not counting:
                unsolved *= self.weights[rows]
            gains += unsolved @ self.X[rows].astype(dtype)
        top = gains.max(axis=1)
        return gains, top, TOLERANCE * top

    def _regret(self) -> NDArray[np.float64]:
        return column_sums((self.ceiling > self.best).T, self.weights)


class ScoreRuns(Runs):
    """On real scores, gains are updated from the rows that each pick improves."""

    gains: NDArray[np.float64] | None = None
    scale: NDArray[np.float64]

    def _gains(self) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        if self.gains is None:
            # max(d, 0) = (|d| + d) / 2, and SciPy sums |d| without temporaries.
            weighted = (self.X.T - self.ceiling) * self.weights
            best = (self.best - self.ceiling) * self.weights
            distances = cdist(best, np.ascontiguousarray(weighted), "cityblock")
            self.gains = (
                distances + weighted.sum(axis=1) - best.sum(axis=1)[:, None]
            ) / 2
            # Those sums round at the size of the worst column, which may dwarf a gain.
            self.scale = np.maximum(self.gains.max(axis=1), 1e-3 * distances.max())
        top = self.gains.max(axis=1)
        for run in (top <= RECOUNT * self.scale).nonzero()[0]:
            self.gains[run] = ScoreGains(self.X, self.weights, self.best[run]).gains
            top[run] = self.scale[run] = self.gains[run].max()
        return self.gains, top, TOLERANCE * self.scale

    def _raise_best(self, scores: NDArray[Any]) -> None:
        assert self.gains is not None
        runs, rows = (scores > self.best).nonzero()
        old, new = self.best[runs, rows, None], scores[runs, rows, None]
        for part in row_blocks(len(rows), self.X.shape[1]):
            lost = overtaken(self.X.take(rows[part], axis=0), old[part], new[part])
            # Each run has some improved row, so those of a part are consecutive.
            first, last = runs[part][[0, -1]]
            edges = np.searchsorted(runs[part], np.arange(first, last + 2))
            by_run = csr_array((self.weights[rows[part]], np.arange(len(lost)), edges))
            self.gains[first : last + 1] -= by_run @ lost
        super()._raise_best(scores)

    def _dropped(self, kept: NDArray[np.bool_]) -> None:
        if self.gains is not None:
            self.gains, self.scale = self.gains[kept], self.scale[kept]
