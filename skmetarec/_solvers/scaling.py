"""Statistics of each row of a float matrix. NaN is skipped, and kept."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .sums import row_blocks


def scale_rows(X: NDArray[Any]) -> NDArray[np.float64]:
    """Map each row's worst score to 0 and its best to 1; equal scores become 1."""
    low = np.fmin.reduce(X, axis=1, keepdims=True)
    span = np.fmax.reduce(X, axis=1, keepdims=True) - low
    flat = span[:, 0] == 0
    span[flat] = 1
    scaled = X - low
    scaled /= span
    scaled[flat] += 1
    return scaled


def scaled_ranks(X: NDArray[Any]) -> NDArray[np.float64]:
    """Map each row's ranks to 0 (last) ... 1 (first); equal scores become 1."""
    ranks = np.empty(X.shape)
    places = np.arange(X.shape[1])
    for rows in row_blocks(*X.shape):
        order = X[rows].argsort(axis=1)
        ascending = np.take_along_axis(X[rows], order, axis=1)
        # A run of equal scores shares the mean of its first and last place.
        edges = np.ones((len(order), len(places) + 1), dtype=bool)
        edges[:, 1:-1] = ascending[:, 1:] != ascending[:, :-1]
        first = np.maximum.accumulate(places * edges[:, :-1], axis=1)
        last = np.where(edges[:, 1:], places, len(places))[:, ::-1]
        last = np.minimum.accumulate(last, axis=1)[:, ::-1]
        unknown = np.isnan(ascending)
        top = len(places) - 1 - unknown.sum(axis=1, keepdims=True)
        shares = np.where(
            last - first == top, 1, (first + last) / (2 * np.maximum(top, 1))
        )
        shares[unknown] = np.nan
        np.put_along_axis(ranks[rows], order, shares, axis=1)
    return ranks


def row_quantiles(X: NDArray[Any], quantile: float) -> NDArray[np.float64]:
    """Return a column with the highest score of each row not above its quantile.

    A score exceeds it exactly when it exceeds the interpolated quantile.
    """
    last = X.shape[1] - 1 - np.isnan(X).sum(axis=1, keepdims=True)
    place = (np.maximum(last, 0) * quantile + 1e-9).astype(np.intp)
    return np.take_along_axis(np.sort(X, axis=1), place, axis=1)
