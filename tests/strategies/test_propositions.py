"""The exact values of the paper's propositions, with rows as a distribution."""

import json
from fractions import Fraction

import numpy as np
import pytest

import skmetarec as sk
from skmetarec.metrics import (
    expected_random_curve,
    meta_learning_complexity,
    meta_learning_curve,
)

KINDS = {
    "mean": sk.MeanStrategy,
    "greedy": sk.GreedyStrategy,
    "greedy_plus": sk.GreedyPlusStrategy,
    "optimal": sk.OptimalStrategy,
}


def floats(fractions):
    return np.array([float(Fraction(each)) for each in fractions])


@pytest.fixture(scope="module")
def cases(shared):
    cases = json.loads((shared / "expected" / "propositions.json").read_text())["cases"]
    assert cases
    return [
        (np.array(case["rows"]), floats(case["probabilities"]), case) for case in cases
    ]


def test_random_and_complexity_are_exact(cases):
    for X, weights, case in cases:
        curve = expected_random_curve(X, sample_weight=weights)
        assert curve == pytest.approx(floats(case["expected"]["random"]["lc"]))
        assert meta_learning_complexity(X) == (case["smallest_clique"] or X.shape[1])


@pytest.mark.parametrize("name", KINDS)
def test_curves(cases, name):
    rng = np.random.RandomState(0)
    for X, weights, case in cases:
        expected = case["expected"][name]
        low, high = floats([expected["alc_min"], expected["alc_max"]])
        strategies = [KINDS[name]()]
        strategies += [KINDS[name](tie_break="random", random_state=rng)] * (
            30 if low == high else 400
        )
        orders = [each.fit(X, sample_weight=weights).order_ for each in strategies]
        curves = np.array(
            [meta_learning_curve(X, o, sample_weight=weights) for o in orders]
        )
        assert (
            abs(curves.sum(axis=1) - (low + high) / 2) <= (high - low) / 2 + 1e-12
        ).all()
        error = curves[1:].std(axis=0) / np.sqrt(len(curves) - 1)
        distance = abs(curves[1:].mean(axis=0) - floats(expected["lc"]))
        assert (distance <= 4 * error + 1e-12).all(), case["name"]
