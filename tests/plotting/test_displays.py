import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

from skmetarec import GreedyStrategy, MeanStrategy, RandomStrategy, TopKStrategyCV
from skmetarec.competition import select_winners, top_k_curve
from skmetarec.datasets import make_dep
from skmetarec.model_selection import compare_strategies
from skmetarec.plotting import (
    DAMatrixDisplay,
    MetaLearningCurveDisplay,
    TopKCurveDisplay,
    _canvas,
)
from skmetarec.preprocessing import SuccessBinarizer

Figure = pytest.importorskip("matplotlib.figure").Figure
# As mathematics this would fail to draw, and "_" would hide it from a legend.
AWKWARD = r"_$\nope{$"


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_curve_with_its_error_and_the_bands_of_random(ax):
    X = [[1, 0, 0], [1, 0, 0], [0, 0, 1], [0, 1, 0]]
    display = MetaLearningCurveDisplay.from_predictions(X, [0, 2, 1], ax=ax)
    assert display.lines_["Order"].get_xydata().tolist() == [
        [1, 0.5],
        [2, 0.75],
        [3, 1],
    ]
    assert display.errors["Order"][1] == pytest.approx(np.sqrt(1 / 3) / 2)
    assert display.random_quantiles.loc[1, [0.05, 0.95]].tolist() == [0.25, 0.5]
    assert legend(ax)[0] == "Order (ALC 0.75)"
    assert (display.ax_, display.figure_, ax.get_xscale()) == (ax, ax.figure, "linear")


def test_estimators_share_axes_and_differ_without_colour(ax):
    X = np.random.default_rng(0).random((10, 40))
    for strategy in MeanStrategy(), GreedyStrategy():
        pipeline = make_pipeline(SuccessBinarizer(), strategy).fit(X)
        MetaLearningCurveDisplay.from_estimator(pipeline, X, ax=ax)
    assert [text.split()[0] for text in legend(ax)] == [
        "Mean",
        "Greedy",
        *["Random"] * 2,
    ]
    assert ax.lines[1].get_ydata().mean() == pytest.approx(pipeline.score(X))
    assert len({line.get_linestyle() for line in ax.lines}) == 2
    assert len({line.get_marker() for line in ax.lines}) == 2
    assert ax.get_xscale() == "log"


def test_a_comparison_with_awkward_names(ax):
    X = make_dep(12, 5, random_state=0)
    strategies = {"Random": RandomStrategy(), AWKWARD: MeanStrategy()}
    result = compare_strategies(strategies | {"x" * 500: GreedyStrategy()}, X)
    display = MetaLearningCurveDisplay.from_comparison(result, X, ax=ax)
    ax.figure.draw_without_rendering()
    assert_allclose(display.lines_[AWKWARD].get_ydata(), result.curves[AWKWARD])
    assert legend(ax)[1].startswith(AWKWARD)
    assert max(map(len, legend(ax))) < 60


def test_the_best_k_is_marked(ax):
    curve = top_k_curve(rankings=[[0, 1, 2], [2, 1, 0], [1, 0, 2]])
    display = TopKCurveDisplay(curve).plot(ax)
    assert display.lines_["train"].get_ydata().tolist() == [3, 2, 1]
    assert display.lines_["test"].get_ydata().tolist() == [2, 1, 3]
    assert legend(ax)[-1] == "Best k = 2"


def test_top_k_from_an_estimator(ax):
    X = np.random.default_rng(0).random((9, 5))
    strategy = TopKStrategyCV([4, 1, 5, 9], random_state=0).fit(X)
    display = TopKCurveDisplay.from_estimator(strategy, ax=ax)
    assert display.lines_["test"].get_xdata().tolist() == [1, 4, 5]
    assert display.curve["test_rank"][4] == strategy.cv_results_["mean_test_rank"][0]
    with pytest.raises(ValueError, match="fitted TopKStrategyCV"):
        TopKCurveDisplay.from_estimator(TopKStrategyCV())


def test_top_k_from_a_report_names_the_winners(ax):
    report = select_winners({AWKWARD: 3, "b": 2, "c": 1}, {AWKWARD: 2, "b": 3, "c": 1})
    display = TopKCurveDisplay.from_report(report, ax=ax)
    ax.figure.draw_without_rendering()
    assert display.lines_["train"].get_ydata().tolist() == [2, 1, 1]
    assert {text.get_text() for text in ax.texts} == {AWKWARD, "b"}


def test_the_matrix_is_in_learned_order_with_its_names(ax):
    X = pd.DataFrame(
        [[9, 1, np.nan], [1, 2, 9], [2, 1, 9]], list("pqr"), [AWKWARD, "b", "c"]
    )
    pipeline = make_pipeline(SuccessBinarizer(), GreedyStrategy()).fit(X)
    display = DAMatrixDisplay.from_estimator(pipeline, X, ax=ax, n_queries=2)
    ax.figure.draw_without_rendering()
    assert [label.get_text() for label in ax.get_xticklabels()] == ["c", AWKWARD]
    assert [label.get_text() for label in ax.get_yticklabels()] == list("qrp")
    assert_array_equal(display.image_.get_array().filled(-1), [[1, 0], [1, 0], [-1, 1]])


def test_real_scores_are_scaled_per_dataset(ax):
    display = DAMatrixDisplay([[30, 20, 10], [-1, -5, -3]]).plot(ax)
    assert_allclose(display.image_.get_array(), [[1, 0.5, 0], [1, 0, 0.5]])


def test_saving_checks_the_path(tmp_path):
    with _canvas.plot_file(tmp_path / "a.PNG") as ax:
        MetaLearningCurveDisplay({"one": [1.0]}).plot(ax)
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match=r"ends in \.png"):
        _canvas.check_plot_path("scores.csv")
    with pytest.raises(ValueError, match="folder does not exist"):
        _canvas.check_plot_path(tmp_path / "absent" / "a.png")


def test_without_matplotlib_the_extra_is_named(monkeypatch):
    monkeypatch.setattr(_canvas, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r"skmetarec\[plot\]"):
        DAMatrixDisplay([[1]]).plot()
    with pytest.raises(ValueError, match=r"skmetarec\[plot\]"):
        _canvas.check_plot_path("a.png")
