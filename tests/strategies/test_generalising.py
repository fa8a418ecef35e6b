"""The strategies that aim at unseen datasets."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import (
    KFold,
    LeaveOneOut,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skmetarec as sk
from skmetarec._solvers.low_rank import impute
from skmetarec.metrics import (
    alc_scorer,
    meta_learning_curve,
    queries_to_success,
    regret_curve,
)
from skmetarec.preprocessing import SuccessBinarizer


def low_rank(seed, n_rows, n_columns=30, rank=3):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, rank)) @ rng.normal(size=(rank, n_columns))
    return X + rng.normal(size=n_columns) + 0.3 * rng.normal(size=X.shape)


def test_no_smoothing_is_greedy():
    for seed in range(10):
        X = low_rank(seed, 25)
        for matrix in (X, X > 1):
            smoothed = sk.SmoothedGreedyStrategy(smoothing=0).fit(matrix)
            assert_array_equal(smoothed.order_, sk.GreedyStrategy().fit(matrix).order_)


def test_smoothing_fades_as_rows_grow():
    X = low_rank(0, 20_000, 8) > 1
    few, many = (sk.SmoothedGreedyStrategy().fit(X[:rows]) for rows in (20, None))
    assert many.smoothing_ < few.smoothing_ / 10
    assert many.score(X) == pytest.approx(sk.GreedyStrategy().fit(X).score(X), abs=1e-4)


def test_smoothed_wastes_fewer_queries_than_the_papers_greedy():
    wasted = np.zeros(2)
    for seed in range(30):
        X = low_rank(seed, 320)
        y = SuccessBinarizer(0.9).fit_transform(X)
        smoothed = sk.SmoothedGreedyStrategy().fit(X[:20], y[:20])
        greedy = sk.GreedyStrategy(tie_break="random", random_state=seed).fit(y[:20])
        wasted += [queries_to_success(y[20:], s.order_) - 1 for s in (smoothed, greedy)]
    assert wasted[0] < 0.9 * wasted[1]


@pytest.mark.parametrize("method", ["reweight", "low_rank"])
def test_adapting_beats_a_fixed_order(method):
    X = low_rank(1, 300)
    active = sk.ActiveStrategy(method=method, n_queries=6).fit(X[:200]).predict(X[200:])
    fixed = sk.GreedyStrategy().fit(X[:200]).order_
    regrets = [regret_curve(X[200:], orders)[3:6].sum() for orders in (active, fixed)]
    assert regrets[0] < 0.7 * regrets[1]


def test_active_does_not_depend_on_the_unit_of_the_scores():
    X = low_rank(2, 50)
    orders = [
        sk.ActiveStrategy(n_queries=8).fit(Z[:40]).predict(Z[40:])
        for Z in (X, 100 * X - 7)
    ]
    assert_array_equal(*orders)


def test_active_aims_at_y_with_x_as_evidence():
    X = np.repeat([[0.9, 0.1, 0.1], [0.5, 0.1, 0.1]], 5, axis=0)
    y = np.repeat([[1, 1, 0], [1, 0, 1]], 5, axis=0)
    assert sk.ActiveStrategy().fit(X, y).predict(X[[0, 9]]).tolist() == [
        [0, 1, 2],
        [0, 2, 1],
    ]


def test_landmarks_are_the_three_best_medians():
    X = low_rank(3, 40)
    orders = sk.ActiveStrategy(method="landmarks").fit(X).predict(X)
    assert (orders[:, :3] == np.argsort(-np.median(X, axis=0))[:3]).all()
    assert len(set(orders[:, 3])) > 1


def test_simple_rank_has_the_published_curve(real_matrix):
    X = real_matrix("artificial")
    X = (X - X.mean()) / X.std()
    orders = cross_val_predict(sk.MeanStrategy(statistic="median"), X, cv=LeaveOneOut())
    published = [-0.282710, 0.364655, 0.624518, 0.749064, 0.872870]
    assert meta_learning_curve(X, orders)[:5] == pytest.approx(published, abs=5e-7)


@pytest.mark.parametrize("n_algorithms", [3, 60])
def test_meta_features_find_the_kind_of_dataset(n_algorithms):
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=150)
    features = pd.DataFrame(
        {"size": 10.0 ** (3 * kind + rng.random(150)), "noise": rng.random(150)}
    )
    features.loc[::4, "noise"] = np.nan
    y = pd.DataFrame(np.eye(n_algorithms)[kind]).add_prefix("solver")
    model = make_pipeline(StandardScaler(), sk.MetaFeatureStrategy(n_estimators=20))
    for scoring in (None, alc_scorer):
        scores = cross_val_score(
            model, features, y, cv=KFold(3), scoring=scoring, error_score="raise"
        )
        assert (1 - scores.mean()) * n_algorithms < 0.03
    strategy = sk.MetaFeatureStrategy(n_estimators=20).fit(features, y)
    assert strategy.suggest({}, features.iloc[1]) == f"solver{kind[1]}"
    assert_array_equal(strategy.predict(features[:1] * np.nan)[0], strategy.order_)
    with pytest.raises(ValueError, match="judged on y"):
        alc_scorer(strategy, features)


def test_meta_features_weigh_costs():
    strategy = sk.MetaFeatureStrategy(n_estimators=10)
    strategy.fit(
        [[0], [0], [1], [1]], np.ones((4, 2)), cost=[[1, 9], [2, 9], [9, 1], [9, 2]]
    )
    assert strategy.predict([[0], [1]]).tolist() == [[0, 1], [1, 0]]


def test_imputation_keeps_what_was_seen_and_uses_correlations():
    X = low_rank(4, 200)
    hidden = np.random.default_rng(0).random(X.shape) < 0.5
    gappy = np.where(hidden, np.nan, X)
    filled = impute(gappy, None)
    assert_array_equal(filled[~hidden], X[~hidden])
    by_mean = np.square(np.nanmean(gappy, axis=0) - X)[hidden].mean()
    assert np.square(filled - X)[hidden].mean() < by_mean / 2


IMPUTING = [
    sk.MeanStrategy,
    sk.GreedyStrategy,
    sk.GreedyPlusStrategy,
    sk.SmoothedGreedyStrategy,
    sk.ActiveStrategy,
]


@pytest.mark.parametrize("kind", IMPUTING)
@pytest.mark.parametrize("binary", [False, True])
def test_imputation_trusts_many_results_but_not_one(kind, binary):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 4)) + np.array([3, 1, 0, 0])
    X = (X > 0.5) * 1.0 if binary else X
    X[12:, 0] = np.nan
    assert kind().fit(X).order_[0] == 1
    assert kind(missing="impute").fit(X).order_[0] == 0
    X[1:, 0] = np.nan
    assert kind(missing="impute").fit(X).order_[0] == 1


def test_held_out_cells_are_never_imputed():
    strategy = sk.GreedyStrategy(missing="impute").fit([[1, 0], [1, 0], [np.nan, 0]])
    assert strategy.score([[np.nan, 1]]) == 0.5
