import json
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skmetarec._solvers.swaps import expected_distance
from skmetarec.competition import (
    estimate_phi,
    optimal_k,
    top_k_curve,
    winner_probability,
)
from skmetarec.datasets import make_swap_rankings


@pytest.fixture(scope="module")
def expected(shared):
    return json.loads((shared / "expected" / "top_k.json").read_text())


def test_exact_probabilities_and_distances(expected):
    for case in expected["exact"]:
        exact = [float(Fraction(p)) for p in case["P_by_k"]]
        assert_allclose(winner_probability(case["n"], case["N"]), exact, rtol=1e-12)
        distance = float(Fraction(case["expected_kendall_D_F"]))
        assert expected_distance(case["n"])(case["N"]) == pytest.approx(distance)


def test_simulated_probabilities_and_best_k(expected):
    trials = 8000
    for seed, case in enumerate(expected["simulated"]):
        assert optimal_k(case["phi"]) == case["best_k"]
        got = winner_probability(
            case["n"], case["N"], method="simulate", n_trials=trials, random_state=seed
        )
        p = np.array([*case["P_for_k_1_to_10"], case["P_for_k_n"]])
        error = np.sqrt(p * (1 - p) * (1 / trials + 1 / case["trials"]))
        assert (np.abs(np.r_[got[:10], got[-1]] - p) < 4 * error).all()


def test_simulated_true_rank_of_the_winner(expected):
    case = next(c for c in expected["simulated"] if (c["n"], c["N"]) == (10, 32))
    dev, final = np.split(
        make_swap_rankings(10, 32, n_trials=40_000, random_state=0), 2
    )
    curve = top_k_curve(rankings=[dev, final, np.arange(10)])
    gap = curve["test_rank"] - case["mean_true_rank_for_k_1_to_10"]
    assert (gap.abs() < 4 * curve["test_error"]).all()


@pytest.mark.parametrize(("n", "n_swaps"), [(2, 3), (3, 7), (6, 40), (40, 2)])
def test_one_phase_alone_has_a_closed_form(n, n_swaps):
    angles = np.pi * np.arange(1, n) / n
    decay = (1 - 2 * (1 - np.cos(angles)) / (n - 1)) ** n_swaps
    alone = (1 + 2 * np.cos(angles / 2) ** 2 @ decay) / n
    probability = winner_probability(n, n_swaps, method="exact")
    assert_allclose(probability[[0, -1]], alone, atol=1e-12)


@pytest.mark.parametrize(("n", "n_swaps"), [(1, 5), (4, 0), (5000, 0)])
def test_without_noise_the_best_always_wins(n, n_swaps):
    assert winner_probability(n, n_swaps).tolist() == [1] * n


def test_the_slides_formula_is_right_in_a_narrow_range():
    slides = [optimal_k(phi, method="slides") for phi in (0, 0.1, 0.2, 0.4, 0.8)]
    assert slides == [1, 1, 2, 2, 5]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: optimal_k(1, method="slides"), "phi < 1"),
        (lambda: optimal_k(-1), "phi=-1"),
        (lambda: optimal_k(np.nan), "phi=nan"),
        (lambda: optimal_k(np.inf), "pure noise"),
        (lambda: winner_probability(50, 50, method="exact"), "too many"),
        (lambda: winner_probability(1000, 10**6), "at most"),
        (lambda: winner_probability(5, 0.5), "n_swaps=0.5"),
        (lambda: estimate_phi([1, 2], [2, 1]), "at least 3"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_distance_counts_pairs_and_half_ties():
    rng = np.random.default_rng(0)
    for n in range(3, 40):
        a, b = rng.integers(n // 2 + 1, size=(2, n))
        pairs = combinations(range(n), 2)
        gaps = [np.sign(a[i] - a[j]) - np.sign(b[i] - b[j]) for i, j in pairs]
        assert estimate_phi(a, b).distance == np.abs(gaps).sum() / 2


@pytest.mark.parametrize("n_swaps", [1, 300, 10**6])
def test_pooled_modes_match_the_full_sum(n_swaps):
    n = 500
    c = np.cos((2 * np.arange(n) + 1) * np.pi / (2 * n))
    decay = (1 - 4 * (1 - np.outer(c, c)) / (n - 1)) ** (2 * n_swaps)
    terms = np.add.outer(c, c) ** 2 / np.outer(1 - c**2, 1 - c**2) * decay
    full = n * (n - 1) / 4 - terms.sum() / (8 * n**2)
    assert expected_distance(n)(n_swaps) == pytest.approx(full, rel=1e-3)


@pytest.mark.parametrize(("n", "phi"), [(10, 1.6), (40, 0.4), (40, 6.4)])
def test_the_interval_covers_the_true_noise(n, phi):
    orders = make_swap_rankings(n, round(n * phi), n_trials=300, random_state=0)
    found = [estimate_phi(*pair) for pair in -orders.argsort().reshape(-1, 2, n)]
    assert np.median([e.phi for e in found]) == pytest.approx(phi, rel=0.2)
    assert np.mean([e.low <= phi <= e.high for e in found]) > 0.9
    assert np.mean([e.low <= phi / 5 for e in found]) < 0.4


def test_equal_and_opposite_rankings_are_the_extremes():
    scores = np.arange(20)
    same = estimate_phi(scores, scores * 2)
    assert same.phi == same.low == 0 < same.high < 0.2
    assert estimate_phi(scores, -scores).phi == np.inf
