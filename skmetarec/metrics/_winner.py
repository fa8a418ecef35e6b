"""The scorer for when only the first place counts."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._solvers.scaling import mid_ranks
from .._solvers.top_k import Tasks
from .._validation import check_scores, check_weights
from ._curves import check_orders
from ._scorers import judged_on, takes_weights


@takes_weights
def winner_rank_scorer(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Score an estimator by the rank of its first algorithm on held-out datasets.

    The datasets together form one leaderboard, by mean rank; tied algorithms share
    the mean of their places.

    Parameters
    ----------
    estimator : estimator
        A fitted strategy, or a pipeline or search that ends in one.
    X : array-like of shape (n_datasets, n_algorithms)
        The held-out datasets.
    y : array-like of shape (n_datasets, n_algorithms), default=None
        What the winner is judged on. By default, `X` as the strategy sees it.
    sample_weight : array-like of shape (n_datasets,), default=None
        The weight of each dataset.

    Returns
    -------
    neg_rank : float
        Minus the winner's place, so that higher is better and -1 is the best. It is a
        mean over the datasets if each has its own first algorithm.

    Examples
    --------
    >>> from skmetarec import TopKStrategy
    >>> from skmetarec.metrics import winner_rank_scorer
    >>> strategy = TopKStrategy(k=1).fit([[0.9, 0.8, 0.7], [0.9, 0.8, 0.7]])
    >>> winner_rank_scorer(strategy, [[0.8, 0.9, 0.7]])
    -2.0
    """
    truth = check_scores(judged_on(estimator, X, y))
    weights = check_weights(sample_weight, len(truth))
    orders = check_orders(estimator.predict(X), truth.shape)
    places = mid_ranks(Tasks(truth, "rank").standing(weights))
    firsts = np.broadcast_to(orders[..., 0], len(truth))
    return -float(np.average(places[firsts], weights=weights))
