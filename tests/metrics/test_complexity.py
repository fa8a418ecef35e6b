import itertools
import json

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from skmetarec._solvers import set_cover
from skmetarec.metrics import meta_learning_complexity, minimal_clique

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def choose(method, monkeypatch):
    if method != "table":
        monkeypatch.setattr(set_cover, "_MAX_TABLE_COLUMNS", 0)
    if method == "programme":
        monkeypatch.setattr(set_cover, "_MAX_BRANCHING_SIZE", 0)


def solvable(seed, shape, density):
    X = np.random.default_rng(seed).random(shape) < density
    return X[X.any(axis=1)]


@pytest.mark.parametrize("method", ["table", "branching", "programme"])
@pytest.mark.parametrize("seed", range(25))
def test_equals_brute_force(seed, method, monkeypatch):
    choose(method, monkeypatch)
    X = solvable(seed, (10 + 2 * seed, 11), [0.2, 0.35, 0.6][seed % 3])
    expected = next(
        size
        for size in range(1, 12)
        for columns in itertools.combinations(range(11), size)
        if X[:, columns].any(axis=1).all()
    )
    clique = minimal_clique(X)
    assert X[:, clique].any(axis=1).all()
    assert len(clique) == meta_learning_complexity(X) == expected


@pytest.mark.parametrize("method", ["branching", "programme"])
def test_finds_a_planted_clique_that_greedy_misses(method, monkeypatch):
    choose(method, monkeypatch)
    rng = np.random.default_rng(0)
    X = rng.random((3000, 30)) < 0.4
    X[:, 25:] = np.eye(5)[rng.integers(5, size=len(X))]
    assert minimal_clique(X).tolist() == [25, 26, 27, 28, 29]


def test_propositions(shared):
    cases = json.loads((shared / "expected/propositions.json").read_text())["cases"]
    for case in cases:
        X, size = case["rows"], case["smallest_clique"]
        assert meta_learning_complexity(X) == (size or len(X[0]))
        assert (minimal_clique(X) is None) == (size is None)


def test_real_scores_need_the_best_of_each_dataset():
    X = [[0.9, 0.8, np.nan], [-2.0, -1.0, np.nan], [0.5, 0.7, 0.7]]
    assert minimal_clique(X).tolist() == [0, 1]


@pytest.mark.parametrize("row", [[0, 0, 0], [np.nan] * 3])
def test_a_dataset_without_success_leaves_no_clique(row):
    assert minimal_clique([[1, 0, 0], row]) is None
    assert meta_learning_complexity([[1, 0, 0], row]) == 3


@pytest.mark.parametrize("time_limit", [0, 0.05])
def test_a_limit_is_reported(time_limit):
    X = solvable(0, (600, 300), 0.05)
    with pytest.warns(ConvergenceWarning, match=r"the smallest has at least \d+"):
        clique = minimal_clique(X, time_limit=time_limit)
    assert X[:, clique].any(axis=1).all()
