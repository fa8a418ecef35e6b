"""Chances of success on a new dataset that resembles a past one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from .scaling import scaled_ranks
from .sums import column_sums, row_blocks


def auto_smoothing(n_rows: int, weights: NDArray[Any] | None) -> float:
    """Return a smoothing that fades with more rows, as sampling error does."""
    # Weights count as repeated rows, unless they are too small to be counts.
    size = n_rows if weights is None else max(n_rows, weights.sum())
    return float(0.25 / np.sqrt(1 + size / 100))


def success_chances(
    successes: NDArray[Any],
    evidence: NDArray[Any] | None,
    weights: NDArray[Any] | None,
    smoothing: float,
) -> NDArray[np.float64]:
    """Soften 0/1 results: a success may not repeat, and a failure may turn.

    A failure turns more readily if its algorithm often succeeds, and if its score in
    `evidence` missed narrowly.
    """
    total = len(successes) if weights is None else weights.sum()
    chances = (1 - smoothing) * successes
    chances += smoothing / 2 * column_sums(successes, weights) / total
    if evidence is not None and evidence.dtype.kind == "f":
        for rows in row_blocks(*successes.shape):
            chances[rows] += (
                smoothing / 2 * _near_misses(successes[rows], evidence[rows])
            )
    # Where nothing succeeded there is nothing to find.
    chances[~successes.any(axis=1)] = 0
    return chances


def _near_misses(successes: NDArray[Any], scores: NDArray[Any]) -> NDArray[np.float64]:
    """Return up to 1 for a failure that stood as high as the weakest success."""
    seen = ~np.isnan(scores)
    count = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    z = np.where(seen, scores - np.fmax.reduce(scores, axis=1, keepdims=True), 0)
    z = (z - z.sum(axis=1, keepdims=True) / count) * seen
    spread = np.sqrt(np.square(z).sum(axis=1, keepdims=True) / count)
    # Ranks ignore outliers, and standard scores see gaps: each covers for the other.
    standing = scaled_ranks(scores) + expit(
        z * (1.7 / np.where(spread, spread, np.inf))
    )
    bar = np.where((successes == 1) & seen, standing, np.inf).min(axis=1, keepdims=True)
    closeness = np.where(seen, np.minimum(standing / np.maximum(bar, 1e-9), 1), 0)
    return (1 - successes) * closeness * np.square(np.square(closeness))
