"""Small distributions on which the strategies do not rank as one would expect."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._solvers.seeds import Seed, as_generator
from .._validation import check_choice, check_count

Distribution = tuple[list[list[int]], list[float]]
_TWO_BITS = list(product((0, 1), repeat=2))


def _pair_and_decoys() -> Distribution:
    """Two independent algorithms, at rates 0.6 and 0.4, and a complementary pair."""
    cells = list(product((0, 1), repeat=3))
    return (
        [[a, b, c, 1 - c] for a, b, c in cells],
        [(0.6 if a else 0.4) * (0.4 if b else 0.6) * 0.5 for a, b, _ in cells],
    )


def _mean_is_lucky() -> Distribution:
    """Rates 0.7, 0.6, 0.4, 0.3; the first three are a clique, and the last a decoy."""
    # Where the first fails, just one of the next two succeeds, and the last more often.
    fails = [([0, b, 1 - b, d], 0.15 * (19 if d else 11) / 30) for b, d in _TWO_BITS]
    # Where it succeeds, the others are nested so as to make up their rates.
    nested = [[1] * size + [0] * (4 - size) for size in range(1, 5)]
    return (
        [row for row, _ in fails] + nested,
        [p for _, p in fails] + [0.25, 0.2, 0.14, 0.11],
    )


_CASES: dict[str, Distribution] = {
    "3.a": ([[0] * 4, [1] * 4], [0.5, 0.5]),
    "3.b": ([[0, 0, 1, 1], [1, 1, 0, 0]], [0.5, 0.5]),
    "3.d": _pair_and_decoys(),
    "3.e": (
        [[a, b, 1 - b] for a, b in _TWO_BITS],
        [(4 if a else 3) / 14 for a, _ in _TWO_BITS],
    ),
    "3.f": _mean_is_lucky(),
    "3.g": ([[0] * 3 + [1] * 3, [1] * 3 + [0] * 3], [0.4, 0.6]),
}


def make_counterexample(
    name: str, n_datasets: int | None = None, *, random_state: Seed = None
) -> Any:
    """Return one of the constructed cases of Liu and Guyon's proposition 3.

    Parameters
    ----------
    name : {"3.a", "3.b", "3.d", "3.e", "3.f", "3.g"}
        - "3.a": identical algorithms; every strategy is at chance level.
        - "3.b": two complementary kinds of algorithm; Greedy is optimal.
        - "3.d": Greedy is worse than Optimal.
        - "3.e": Greedy is worse than Random's expectation.
        - "3.f": Greedy is worse than Mean. The paper's table is no distribution;
          this one has its success rates and its gap of 0.015.
        - "3.g": Mean is worse than Random.
    n_datasets : int, default=None
        The size of a sample. By default the exact distribution is returned.
    random_state : int, Generator or RandomState, default=None
        Seeds the sample.

    Returns
    -------
    X : ndarray of shape (n_rows, n_algorithms)
        The sample, or else each possible row once.
    probabilities : ndarray of shape (n_rows,)
        Only without `n_datasets`: pass it as `sample_weight`.

    Examples
    --------
    >>> from skmetarec import GreedyStrategy, MeanStrategy
    >>> from skmetarec.datasets import make_counterexample
    >>> X, p = make_counterexample("3.f")
    >>> for strategy in MeanStrategy(), GreedyStrategy():
    ...     alc = strategy.fit(X, sample_weight=p).score(X, sample_weight=p)
    ...     print(round(4 * alc, 3))
    3.55
    3.535
    >>> make_counterexample("3.f", 1000, random_state=0).shape
    (1000, 4)
    """
    check_choice(name, "name", list(_CASES))
    check_count(n_datasets, "n_datasets", optional=True)
    rows: NDArray[np.int64] = np.array(_CASES[name][0])
    probabilities = np.array(_CASES[name][1])
    if n_datasets is None:
        return rows, probabilities
    return as_generator(random_state).choice(rows, n_datasets, p=probabilities)
