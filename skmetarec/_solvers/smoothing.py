"""Chances of success on new datasets that resemble the past ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, ndtri

from .scaling import scale_rows, scaled_ranks
from .sums import column_sums

# An imagined dataset is a past one, drawn this far towards the mean, plus noise of this
# size that has the covariance between algorithms, plus this much of each cell's own.
PULL, SHARED_NOISE, OWN_NOISE = 0.25, 0.8, 0.18
# Each of this many is imagined twice, with opposite noise made from this many rows.
N_IMAGINED, N_MIXED = 400, 16


def auto_smoothing(n_rows: int, weights: NDArray[Any] | None) -> float:
    """Return a smoothing that fades with more rows, as sampling error does."""
    # Weights count as repeated rows, unless they are too small to be counts.
    size = n_rows if weights is None else max(n_rows, weights.sum())
    return float(0.25 / np.sqrt(1 + size / 100))


def success_chances(
    successes: NDArray[Any], weights: NDArray[Any] | None, smoothing: float
) -> NDArray[np.float64]:
    """Soften 0/1 results: a success may not repeat, and a failure may turn."""
    total = len(successes) if weights is None else weights.sum()
    chances = (1 - smoothing) * successes
    chances += smoothing / 2 * column_sums(successes, weights) / total
    # Where nothing succeeded there is nothing to find.
    chances[~successes.any(axis=1)] = 0
    return chances


def imagine(
    successes: NDArray[Any], scores: NDArray[Any], weights: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Return chances on imagined datasets, and the past row that each is made from.

    `successes` may hold chances, and `scores` NaN. The draws are fixed, and go by the
    content of the rows, so their order and their repetition as weights do not matter.
    """
    rng = np.random.RandomState(0)
    shapes = np.nan_to_num(scale_rows(scores), copy=False) + np.sqrt(2) * successes
    key = shapes @ (weights @ shapes / weights.sum() + 1e-6 * rng.rand(shapes.shape[1]))
    order = key.argsort()
    cumulative = (weights * successes.any(axis=1))[order].cumsum()
    marks = (np.arange(N_IMAGINED) + np.pi / 6) / N_IMAGINED * cumulative[-1]
    rows = order[cumulative.searchsorted(marks)]
    distinct, inverse = np.unique(rows, return_inverse=True)
    margins = _margins(successes[distinct], scores[distinct])[inverse]

    deviations = margins - margins.mean(axis=0)
    deviations -= deviations.mean(axis=1, keepdims=True)
    # A signed sum of a few rows is close to normal, with the rows' covariance.
    size = N_IMAGINED * N_MIXED
    signs = rng.choice([-1, 1], size) * SHARED_NOISE / np.sqrt(N_MIXED)
    starts = np.arange(0, size + 1, N_MIXED)
    mixing = csr_array((signs, rng.permutation(size) % N_IMAGINED, starts))
    noise, centres = mixing @ deviations, margins - PULL * deviations
    return expit(np.vstack([centres + noise, centres - noise]) / OWN_NOISE), np.tile(
        rows, 2
    )


def _margins(successes: NDArray[Any], scores: NDArray[Any]) -> NDArray[np.float64]:
    """Return by how many standard deviations each result passed or missed the bar."""
    seen = ~np.isnan(scores)
    count = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    z = np.nan_to_num(scale_rows(scores))
    z = (z - z.sum(axis=1, keepdims=True) / count) * seen
    spread = np.sqrt(np.square(z).sum(axis=1, keepdims=True) / count)
    # Ranks ignore outliers, and standard scores see gaps: each covers for the other.
    by_rank = ndtri((scaled_ranks(scores) * (count - 1) + 0.5) / count)
    standing = (by_rank + z / np.where(spread, spread, 1)) / 2
    won, lost = successes == 1, successes == 0
    weakest = np.fmin.reduce(np.where(won, standing, np.nan), axis=1, keepdims=True)
    nearest = np.fmax.reduce(np.where(lost, standing, np.nan), axis=1, keepdims=True)
    bar = np.where(
        np.isnan(weakest + nearest),
        np.fmax(weakest - 0.5, nearest + 0.5),
        (weakest + nearest) / 2,
    )
    margins = standing - bar
    # A score that is missing, or that contradicts the outcome, says only the outcome.
    agrees = (won & (margins > 0)) | (lost & (margins < 0))
    return np.where(agrees, margins, 0.7 * ndtri(np.clip(successes, 0.05, 0.95)))
