"""Greedy and Greedy+ against their definitions, in exact arithmetic."""

import tracemalloc
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skmetarec import (
    GreedyPlusStrategy,
    GreedyStrategy,
    MeanStrategy,
    SmoothedGreedyStrategy,
)
from skmetarec._solvers import greedy_plus
from skmetarec.metrics import cost_to_success


def by_definition(X, weights, places, first=None):
    """Return the order and its area, for a matrix of whole numbers."""
    rest = sorted(range(X.shape[1]), key=lambda j: -(weights @ X[:, j]))
    order, best, area = [], X.min(axis=1), 0
    for _ in range(places):
        values = weights @ np.maximum(best[:, None], X[:, rest])
        pick = rest[values.argmax()] if order or first is None else first
        order.append(pick)
        rest.remove(pick)
        best = np.maximum(best, X[:, pick])
        area += weights @ best
    return order + rest, area


def problems(n, rows=40, columns=12):
    rng = np.random.default_rng(n)
    for _ in range(n):
        shape = rng.integers(1, rows), rng.integers(1, columns)
        if rng.random() < 0.5:
            X, unit = (rng.random(shape) < rng.uniform(0.03, 0.6)).astype(int), 1
        else:
            X, unit = (
                rng.integers(-5, rng.choice([2, 30]), shape),
                rng.choice([0.1, 1e-9, 7e8]),
            )
        weights = rng.integers(1, 5, len(X)) ** rng.integers(2)
        places = rng.choice([shape[1], rng.integers(1, shape[1] + 1)])
        given = None if (weights == 1).all() else weights / 7
        yield X, weights, int(places), X * unit, given


@pytest.mark.parametrize(
    "size", [(300,), (12, 3000, 200)], ids=["small", "many blocks"]
)
def test_greedy_follows_its_definition(size):
    for X, weights, places, scores, given in problems(*size):
        fitted = GreedyStrategy(n_queries=places).fit(scores, sample_weight=given)
        assert fitted.order_.tolist() == by_definition(X, weights, places)[0]


@pytest.mark.parametrize("cells", [40, greedy_plus.BATCH_CELLS])
def test_greedy_plus_follows_its_definition(cells, monkeypatch):
    monkeypatch.setattr(greedy_plus, "BATCH_CELLS", cells)
    for X, weights, places, scores, given in [*problems(150), *problems(3, 900, 40)]:
        starts = by_definition(X, weights, 0)[0]
        runs = [by_definition(X, weights, places, first) for first in starts]
        fitted = GreedyPlusStrategy(n_queries=places).fit(scores, sample_weight=given)
        assert fitted.order_.tolist() == max(runs, key=lambda run: run[1])[0]


@pytest.mark.parametrize("kind", [GreedyStrategy, GreedyPlusStrategy])
def test_a_huge_row_does_not_hide_the_small_ones(kind):
    X = [[1e9, 0, 0, 0], [3e-6, 2e-6, 0, 4e-6], [0, 0, 5e-6, 0], [3e-6, 3e-6, 0, 3e-6]]
    assert kind().fit(X).order_.tolist() == [0, 2, 3, 1]


def test_picks_on_openml_are_those_of_other_libraries(real_matrix):
    order = GreedyStrategy().fit(real_matrix("openml")).order_
    assert order[:6].tolist() == [71, 220, 149, 16, 288, 131]


def test_a_bool_matrix_is_not_copied_into_floats():
    X = np.random.default_rng(0).random((20_000, 500)) < 0.1
    for weights in (None, np.linspace(1, 2, len(X))):
        tracemalloc.start()
        GreedyStrategy().fit(X, sample_weight=weights)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < X.nbytes * (0.5 if weights is None else 1.2)


@pytest.mark.parametrize("kind", [MeanStrategy, GreedyStrategy, GreedyPlusStrategy])
def test_random_ties_are_uniform(kind):
    fits = (kind(tie_break="random", random_state=s).fit(np.eye(3)) for s in range(300))
    counts = Counter(tuple(fit.order_) for fit in fits)
    assert len(counts) == 6
    assert min(counts.values()) > 28


@pytest.mark.parametrize("tie_break", ["mean", "random"])
def test_fewer_missing_results_win_a_tie(tie_break):
    for seed in range(5):
        strategy = GreedyStrategy(tie_break=tie_break, random_state=seed)
        assert strategy.fit([[1, 1], [np.nan, 0]]).order_.tolist() == [1, 0]


def test_the_papers_strategies_ignore_y():
    X = np.array([[0.9, 0.1], [0.8, 0.3]])
    assert GreedyStrategy().fit(X, 1 - X).order_.tolist() == [0, 1]
    assert SmoothedGreedyStrategy().fit(X, 1 - X).order_.tolist() == [1, 0]


def test_costs_give_the_largest_gain_per_expected_cost():
    rng = np.random.default_rng(0)
    for _ in range(60):
        X, cost = rng.random((15, 6)) < 0.3, rng.integers(1, 50, (15, 6))
        order = GreedyStrategy().fit(X, cost=cost).order_
        left = X.any(axis=1)
        for pick in order:
            if left.any():
                ratios = list(
                    map(Fraction, X[left].sum(0).tolist(), cost[left].sum(0).tolist())
                )
                assert ratios[pick] == max(ratios)
            left &= ~X[:, pick]
        plus = GreedyPlusStrategy().fit(X, cost=cost).order_
        assert cost_to_success(X, plus, cost) <= cost_to_success(X, order, cost) + 1e-9


@pytest.mark.parametrize(
    "kind", [GreedyStrategy, GreedyPlusStrategy, SmoothedGreedyStrategy]
)
def test_cheap_and_nearly_as_good_comes_first(kind):
    for X in ([[1, 1, 0]] * 4 + [[1, 0, 0]], [[0.9, 0.8, 0.1]] * 5):
        for cheap in (1, 0):
            assert kind().fit(X, cost=[[100, cheap, 50]] * 5).order_.tolist() == [
                1,
                0,
                2,
            ]


def test_an_unknown_cost_is_not_free():
    X = np.ones((2, 3)) - np.eye(2, 3, 2)
    fitted = GreedyStrategy().fit(X, cost=[[np.nan, 2, 9], [np.nan, 2, 9]])
    assert_array_equal(fitted.order_[:1], [1])
    with pytest.raises(ValueError, match=">= 0"):
        GreedyStrategy().fit(X, cost=-X)
