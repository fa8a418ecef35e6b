"""The propositions of Liu and Guyon, each on an exact distribution."""

from itertools import permutations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skmetarec import (
    CliqueStrategy,
    GreedyPlusStrategy,
    GreedyStrategy,
    MeanStrategy,
    OptimalStrategy,
)
from skmetarec.datasets import make_clique, make_counterexample
from skmetarec.metrics import (
    expected_random_curve,
    meta_learning_complexity,
    meta_learning_curve,
)


def independent(rates):
    X = np.array(list(product((0, 1), repeat=len(rates))))
    return X, np.where(X, rates, 1 - np.array(rates)).prod(axis=1)


def curve(strategy, X, p=None):
    order = strategy.fit(X, sample_weight=p).order_
    return meta_learning_curve(X, order, sample_weight=p)


def every_curve(X, p):
    orders = permutations(range(X.shape[1]))
    return np.array([meta_learning_curve(X, o, sample_weight=p) for o in orders])


def random_curve(X, p=None):
    return expected_random_curve(X, sample_weight=p)


def test_1_without_a_free_lunch_every_order_is_as_good_as_random():
    X, p = independent([0.5] * 4)
    for each in [*every_curve(X, p), random_curve(X, p)]:
        assert_allclose(each, 1 - 0.5 ** np.arange(1, 5))


def test_2_mean_is_optimal_for_independent_algorithms():
    X, p = independent([0.4, 0.7, 0.3, 0.6])
    mean = curve(MeanStrategy(), X, p)
    assert_allclose(mean, every_curve(X, p).max(axis=0))
    # The paper's proof has this inequality the wrong way round.
    assert (mean > 1 - 0.5 ** np.arange(1, 5)).all()


def test_3a_identical_algorithms_leave_every_strategy_at_chance():
    assert_allclose(every_curve(*make_counterexample("3.a")), 0.5)


def test_3b_greedy_is_optimal_for_two_complementary_kinds():
    X, p = make_counterexample("3.b")
    assert_allclose(curve(GreedyStrategy(), X, p), [0.5, 1, 1, 1])
    assert_allclose(every_curve(X, p).max(axis=0), [0.5, 1, 1, 1])


@pytest.mark.parametrize("name", ["3.d", "3.e", "3.f", "3.g"])
def test_3c_each_step_of_greedy_raises_the_curve_the_most(name):
    X, p = make_counterexample(name)
    order = GreedyStrategy().fit(X, sample_weight=p).order_.tolist()
    for step in range(len(order)):
        reached = [p @ X[:, [*order[:step], j]].max(axis=1) for j in order[step:]]
        assert reached[0] == pytest.approx(max(reached))


def test_3d_greedy_can_be_worse_than_optimal():
    X, p = make_counterexample("3.d")
    assert_allclose(curve(GreedyStrategy(), X, p), [0.6, 0.8, 1, 1])
    assert_allclose(curve(OptimalStrategy(), X, p), [0.5, 1, 1, 1])


def test_3e_greedy_can_be_worse_than_random_on_average():
    X, p = make_counterexample("3.e")
    assert curve(GreedyStrategy(), X, p).sum() == pytest.approx(99 / 42)
    assert random_curve(X, p).sum() == pytest.approx(100 / 42)


def test_3f_greedy_can_be_worse_than_mean():
    X, p = make_counterexample("3.f")
    assert_allclose(p @ X, [0.7, 0.6, 0.4, 0.3])
    gap = curve(MeanStrategy(), X, p) - curve(GreedyStrategy(), X, p)
    assert gap.sum() == pytest.approx(0.015)


def test_3g_mean_can_be_worse_than_random():
    X, p = make_counterexample("3.g")
    assert_allclose(curve(MeanStrategy(), X, p), [0.6, 0.6, 0.6, 1, 1, 1])
    assert_allclose(random_curve(X, p), [0.5, 0.8, 0.95, 1, 1, 1])


def test_4_with_equal_marginals_mean_is_random():
    X, p = make_counterexample("3.b")
    means = [MeanStrategy(tie_break="random", random_state=s) for s in range(300)]
    average = np.mean([curve(mean, X, p) for mean in means], axis=0)
    assert_allclose(average, random_curve(X, p), atol=0.04)


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_4_some_order_solves_everything_in_as_many_steps_as_the_complexity(size):
    X = make_clique(2000, 5, clique_size=size, random_state=0)
    assert meta_learning_complexity(X) == size
    reached = curve(CliqueStrategy(), X)
    assert reached[size - 2] < reached[size - 1] == 1
    assert curve(GreedyPlusStrategy(), X)[size - 1] == 1


def test_4_the_optimal_order_need_not_start_with_the_clique():
    X, p = np.array([[1, 0, 1], [1, 1, 0], [0, 0, 1], [0, 1, 0]]), [4, 4, 1, 1]
    assert meta_learning_complexity(X) == 2
    assert_allclose(curve(OptimalStrategy(), X, p), [0.8, 0.9, 1])
