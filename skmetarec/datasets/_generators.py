"""Random DA matrices from the four families of meta-distributions, and rankings."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._solvers.seeds import Seed, as_generator
from .._solvers.swaps import swapped_orders
from .._validation import check_count, check_number


def _check_shape(n_datasets: int, n_algorithms: int) -> tuple[int, int]:
    check_count(n_datasets, "n_datasets")
    check_count(n_algorithms, "n_algorithms")
    return n_datasets, n_algorithms


def _marginals(n: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Return evenly spaced success rates around 0.5, in random order."""
    return rng.permutation(np.arange(1, n + 1) / (n + 1))


def make_nfl(
    n_datasets: int = 100, n_algorithms: int = 5, *, random_state: Seed = None
) -> NDArray[np.int64]:
    """Draw a No Free Lunch matrix: every cell is a fair coin, so no order is better.

    Parameters
    ----------
    n_datasets : int, default=100
        The number of rows.
    n_algorithms : int, default=5
        The number of columns.
    random_state : int, Generator or RandomState, default=None
        Seeds the draw.

    Returns
    -------
    X : ndarray of shape (n_datasets, n_algorithms)
        1 for a success, 0 for a failure.

    Examples
    --------
    >>> from skmetarec.datasets import make_nfl
    >>> make_nfl(10_000, 3, random_state=0).mean(axis=0).round(1)
    array([0.5, 0.5, 0.5])
    """
    shape = _check_shape(n_datasets, n_algorithms)
    return as_generator(random_state).integers(2, size=shape)


def make_indep(
    n_datasets: int = 100,
    n_algorithms: int | None = None,
    *,
    marginals: ArrayLike | None = None,
    random_state: Seed = None,
) -> NDArray[np.int64]:
    """Draw independent algorithms of unequal merit, on which Mean is optimal.

    Parameters
    ----------
    n_datasets : int, default=100
        The number of rows.
    n_algorithms : int, default=None
        The number of columns; by default that of `marginals`, or else 5.
    marginals : array-like of shape (n_algorithms,), default=None
        Each algorithm's success rate. By default evenly spaced around 0.5, in random
        order.
    random_state : int, Generator or RandomState, default=None
        Seeds the draw.

    Returns
    -------
    X : ndarray of shape (n_datasets, n_algorithms)
        1 for a success, 0 for a failure.

    Examples
    --------
    >>> from skmetarec.datasets import make_indep
    >>> make_indep(10_000, marginals=[0.2, 0.8], random_state=0).mean(axis=0).round(1)
    array([0.2, 0.8])
    """
    if n_algorithms is None:
        n_algorithms = 5 if marginals is None else np.size(marginals)
    shape = _check_shape(n_datasets, n_algorithms)
    rng = as_generator(random_state)
    if marginals is None:
        marginals = _marginals(n_algorithms, rng)
    rates = np.asarray(marginals, dtype=float)
    if rates.shape != shape[1:] or not ((rates >= 0) & (rates <= 1)).all():
        raise ValueError(
            f"Got marginals={marginals!r}, expected {n_algorithms} numbers from 0 to 1."
        )
    return (rng.random(shape) < rates).astype(np.int64)


def make_dep(
    n_datasets: int = 100,
    n_algorithms: int = 5,
    *,
    uniform_marginals: bool = False,
    n_factors: int = 2,
    dependence: float = 0.9,
    random_state: Seed = None,
) -> NDArray[np.int64]:
    """Draw algorithms that depend on each other: some redundant, some complementary.

    Each dataset has a few Gaussian traits, each algorithm favours a random direction
    among them, and it succeeds when that score plus noise is high enough.

    Parameters
    ----------
    n_datasets : int, default=100
        The number of rows.
    n_algorithms : int, default=5
        The number of columns.
    uniform_marginals : bool, default=False
        If True every success rate is 0.5 (the DepU family); else the rates are evenly
        spaced around 0.5, in random order.
    n_factors : int, default=2
        The number of traits.
    dependence : float, default=0.9
        The share of a score's variance that the traits explain, from 0 to 1.
    random_state : int, Generator or RandomState, default=None
        Seeds the distribution and the draw: split one matrix for training and testing.

    Returns
    -------
    X : ndarray of shape (n_datasets, n_algorithms)
        1 for a success, 0 for a failure.

    Examples
    --------
    >>> from skmetarec.datasets import make_dep
    >>> X = make_dep(10_000, 3, uniform_marginals=True, random_state=0)
    >>> X.mean(axis=0).round(1)
    array([0.5, 0.5, 0.5])
    """
    from scipy.special import ndtri

    shape = _check_shape(n_datasets, n_algorithms)
    check_count(n_factors, "n_factors")
    check_number(dependence, "dependence", low=0, high=1)
    rng = as_generator(random_state)
    directions = rng.standard_normal((n_factors, n_algorithms))
    directions *= np.sqrt(dependence) / np.linalg.norm(directions, axis=0)
    bars = 0.0 if uniform_marginals else ndtri(1 - _marginals(n_algorithms, rng))
    scores = rng.standard_normal((n_datasets, n_factors)) @ directions
    scores += rng.normal(scale=np.sqrt(1 - dependence), size=shape)
    return (scores > bars).astype(np.int64)


def make_clique(
    n_datasets: int = 100,
    n_algorithms: int = 5,
    *,
    clique_size: int = 2,
    shuffle: bool = True,
    random_state: Seed = None,
) -> NDArray[np.int64]:
    """Draw algorithms of equal merit, a few of which together solve every dataset.

    Each row gets a success in one of the clique's columns, chosen uniformly. All other
    cells are drawn so that every success rate is 0.5.

    Parameters
    ----------
    n_datasets : int, default=100
        The number of rows.
    n_algorithms : int, default=5
        The number of columns.
    clique_size : int, default=2
        From 2 to `n_algorithms`: one algorithm that always succeeds has no rate of 0.5.
    shuffle : bool, default=True
        Whether to shuffle the columns; else the clique is the first of them.
    random_state : int, Generator or RandomState, default=None
        Seeds the draw.

    Returns
    -------
    X : ndarray of shape (n_datasets, n_algorithms)
        1 for a success, 0 for a failure.

    Examples
    --------
    >>> from skmetarec.datasets import make_clique
    >>> X = make_clique(1000, 5, clique_size=3, shuffle=False, random_state=0)
    >>> bool(X[:, :3].any(axis=1).all())
    True
    """
    shape = _check_shape(n_datasets, n_algorithms)
    check_count(clique_size, "clique_size", minimum=2)
    check_number(clique_size, "clique_size", low=2, high=n_algorithms)
    rng = as_generator(random_state)
    clique = rng.permutation(n_algorithms) if shuffle else np.arange(n_algorithms)
    clique = clique[:clique_size]
    rates = np.full(n_algorithms, 0.5)
    rates[clique] = (clique_size / 2 - 1) / (clique_size - 1)
    X = (rng.random(shape) < rates).astype(np.int64)
    X[np.arange(n_datasets), rng.choice(clique, n_datasets)] = 1
    return X


def make_swap_rankings(
    n_algorithms: int, n_swaps: int, *, n_trials: int = 1, random_state: Seed = None
) -> NDArray[np.intp]:
    """Draw noisy rankings: the true order 0, 1, 2, ... after random adjacent swaps.

    Parameters
    ----------
    n_algorithms : int
        The length of a ranking.
    n_swaps : int
        The number of swaps. The noise level is ``phi = n_swaps / n_algorithms``.
    n_trials : int, default=1
        The number of independent rankings. At most 1e10 / (n_algorithms + n_swaps).
    random_state : int, Generator or RandomState, default=None
        Seeds the draw.

    Returns
    -------
    orders : ndarray of shape (n_trials, n_algorithms)
        Each row lists the algorithms, best first.

    Examples
    --------
    >>> from skmetarec.datasets import make_swap_rankings
    >>> make_swap_rankings(6, 1, n_trials=2, random_state=0)
    array([[0, 1, 2, 3, 5, 4],
           [0, 1, 2, 4, 3, 5]])
    """
    check_count(n_algorithms, "n_algorithms")
    check_count(n_swaps, "n_swaps", minimum=0)
    check_count(n_trials, "n_trials")
    rng = as_generator(random_state)
    return swapped_orders(n_algorithms, n_swaps, n_trials, rng).astype(np.intp)
