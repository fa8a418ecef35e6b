import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from skmetarec.preprocessing import ScoreNormalizer, SuccessBinarizer

nan = np.nan


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    return np.where(rng.random((60, 11)) < 0.15, nan, rng.integers(0, 12, (60, 11)) / 4)


@pytest.mark.parametrize("quantile", [0, 0.25, 0.5, 0.9, 1])
def test_quantiles_against_numpy(X, quantile):
    bar, best = (
        np.nanquantile(X, quantile, axis=1)[:, None],
        np.nanmax(X, axis=1)[:, None],
    )
    expected = np.where(np.isnan(X), nan, (bar < X) | (best == X))
    assert_array_equal(SuccessBinarizer(quantile).fit_transform(X), expected)
    # The threshold of the whole matrix is learned, and not taken from held-out rows.
    learned = SuccessBinarizer(quantile, per="matrix").fit(X[:5]).transform(X + 1)
    assert_array_equal(learned == 1, np.nanquantile(X[:5], quantile) < X + 1)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"threshold": 0.7}, [1, 1, 0, nan]),
        ({"threshold": 0.9}, [0, 0, 0, nan]),
        ({"threshold": 0.7, "greater_is_better": False}, [0, 1, 1, nan]),
        ({"tolerance": 0.1}, [1, 1, 0, nan]),
        ({"tolerance": 0}, [1, 0, 0, nan]),
        ({"tolerance": 0.1, "greater_is_better": False}, [0, 0, 1, nan]),
    ],
)
def test_bars(rule, expected):
    assert_array_equal(
        SuccessBinarizer(**rule).fit_transform([[0.8, 0.7, 0.2, nan]]), [expected]
    )


def test_normalisers_against_scipy(X):
    low, high = np.nanmin(X, axis=1)[:, None], np.nanmax(X, axis=1)[:, None]
    assert_allclose(ScoreNormalizer().fit_transform(X), (X - low) / (high - low))
    ranks = rankdata(X, axis=1, nan_policy="omit") - 1
    last = (~np.isnan(X)).sum(axis=1)[:, None] - 1
    assert_allclose(ScoreNormalizer("rank").fit_transform(X), ranks / last)


@pytest.mark.parametrize(
    "transformer",
    [SuccessBinarizer(), ScoreNormalizer(), ScoreNormalizer("rank")],
    ids=repr,
)
def test_direction_names_and_flat_rows(X, transformer):
    flat = pd.DataFrame(
        [[3, 3, 3], [nan, -2, nan], [nan] * 3], list("xyz"), list("abc")
    )
    result = transformer.set_output(transform="pandas").fit_transform(flat)
    pd.testing.assert_frame_equal(result, flat * 0 + 1)
    higher = transformer.fit_transform(X)
    assert_array_equal(
        transformer.set_params(greater_is_better=False).fit_transform(-X), higher
    )
