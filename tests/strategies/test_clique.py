import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import ConvergenceWarning

from skmetarec import CliqueStrategy, OptimalStrategy
from skmetarec.metrics import meta_learning_complexity, meta_learning_curve


def test_reaches_the_top_before_optimal_does():
    X, weights = [[0, 0, 1], [0, 1, 0], [1, 0, 1], [1, 1, 0]], [1, 1, 4, 4]
    clique, optimal = (
        meta_learning_curve(X, strategy.fit(X, sample_weight=weights).order_)
        for strategy in [CliqueStrategy(), OptimalStrategy()]
    )
    assert optimal[1] < clique[1] == 1


@pytest.mark.parametrize("seed", range(6))
def test_curve_tops_out_at_the_complexity(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((40, [12, 30][seed % 2])) < 0.15
    strategy = CliqueStrategy().fit(X)
    size = meta_learning_complexity(X[X.any(axis=1)])
    curve = meta_learning_curve(X, strategy.order_)
    assert strategy.is_minimal_
    assert sorted(strategy.order_[:size]) == strategy.clique_.tolist()
    assert curve[size - 2] < curve[size - 1] == curve[-1]
    assert_array_equal(CliqueStrategy().fit(rng.permutation(X)).order_, strategy.order_)


def test_datasets_of_weight_zero_need_no_success():
    strategy = CliqueStrategy().fit(np.eye(3), sample_weight=[0, 1, 2])
    assert strategy.clique_.tolist() == [1, 2]
    assert strategy.order_.tolist() == [2, 1, 0]


def test_without_any_success_the_clique_is_empty():
    strategy = CliqueStrategy().fit(np.zeros((2, 3)))
    assert strategy.clique_.tolist() == []
    assert strategy.order_.tolist() == [0, 1, 2]


def test_a_limit_is_reported():
    X = np.random.default_rng(0).random((200, 60)) < 0.1
    with pytest.warns(ConvergenceWarning, match="time_limit=0"):
        strategy = CliqueStrategy(time_limit=0).fit(X)
    assert not strategy.is_minimal_
    assert sorted(strategy.order_) == list(range(60))
