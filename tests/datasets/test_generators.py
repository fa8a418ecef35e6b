from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skmetarec.datasets import (
    make_clique,
    make_counterexample,
    make_dep,
    make_indep,
    make_nfl,
    make_swap_rankings,
)

M = 40_000


def largest_correlation(X):
    return np.abs(np.corrcoef(X.T) - np.eye(X.shape[1])).max()


@pytest.mark.parametrize("make", [make_nfl, make_indep, make_dep, make_clique])
@pytest.mark.parametrize("seed", [int, np.random.RandomState, np.random.default_rng])
def test_matrices_are_binary_and_seeded(make, seed):
    X = make(50, 7, random_state=seed(0))
    assert X.shape == (50, 7)
    assert set(X.ravel()) == {0, 1}
    assert_array_equal(X, make(50, 7, random_state=seed(0)))
    assert (make(50, 7, random_state=seed(1)) != X).any()


@pytest.mark.parametrize(
    ("make", "options", "uniform", "independent"),
    [
        (make_nfl, {}, True, True),
        (make_indep, {}, False, True),
        (make_dep, {}, False, False),
        (make_dep, {"uniform_marginals": True}, True, False),
        (make_clique, {"clique_size": 3}, True, False),
    ],
)
def test_each_family_has_its_marginals_and_dependence(
    make, options, uniform, independent
):
    X = make(M, 5, random_state=0, **options)
    rates = 0.5 if uniform else np.arange(1, 6) / 6
    assert_allclose(np.sort(X.mean(axis=0)), rates, atol=0.01)
    assert (largest_correlation(X) < 0.02) == independent


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_the_clique_is_complementary_and_minimal(size):
    X = make_clique(2000, 5, clique_size=size, shuffle=False, random_state=0)
    assert X[:, :size].any(axis=1).all()
    for left_out in range(size):
        assert not np.delete(X[:, :size], left_out, axis=1).any(axis=1).all()


@pytest.mark.parametrize("name", ["3.a", "3.b", "3.d", "3.e", "3.f", "3.g"])
def test_a_sample_follows_the_exact_rows(name):
    rows, probabilities = make_counterexample(name)
    sample = make_counterexample(name, M, random_state=0)
    shares = [(sample == row).all(axis=1).mean() for row in rows]
    assert probabilities.sum() == pytest.approx(1)
    assert_allclose(shares, probabilities, atol=0.01)


def test_two_swaps_of_three_algorithms():
    orders = make_swap_rankings(3, 2, n_trials=M, random_state=0)
    shares = {k: v / M for k, v in Counter(map(tuple, orders.tolist())).items()}
    expected = {(0, 1, 2): 0.5, (1, 2, 0): 0.25, (2, 0, 1): 0.25}
    assert shares == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("n", "n_swaps"), [(1, 3), (5, 0), (256, 900), (2000, 50)])
def test_rankings_are_permutations(n, n_swaps):
    orders = make_swap_rankings(n, n_swaps, n_trials=300, random_state=0)
    assert (np.sort(orders) == np.arange(n)).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make_nfl(0), "n_datasets=0"),
        (lambda: make_indep(5, 3, marginals=[0.5]), "expected 3 numbers"),
        (lambda: make_indep(5, marginals=[1.5]), "from 0 to 1"),
        (lambda: make_dep(dependence=2), "dependence=2"),
        (lambda: make_clique(clique_size=1), "clique_size=1"),
        (lambda: make_clique(clique_size=6), "from 2 to 5"),
        (lambda: make_counterexample("3.c"), "'3.a', '3.b'"),
        (lambda: make_swap_rankings(10, 10**9, n_trials=100), "at most"),
    ],
)
def test_bad_parameters_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
