import numpy as np
import pandas as pd
import pytest

from skmetarec.competition import top_k_curve

SLIDES = ["Tom", "Jerry", "Titi", "Grosminet", "Laurel", "Hardy"]


def test_real_phases_and_their_orders_give_the_same_curve():
    orders = [[0, 1, 2, 3, 4, 5], [4, 1, 3, 0, 2, 5], [1, 0, 2, 4, 3, 5]]
    boards = [{SLIDES[j]: -place for place, j in enumerate(o)} for o in orders]
    for curve in top_k_curve(rankings=orders), top_k_curve(leaderboards=boards):
        assert curve.index.tolist() == [1, 2, 3, 4, 5, 6]
        assert curve["train_rank"].tolist() == [4, 2, 2, 2, 1, 1]
        assert curve["test_rank"].tolist() == [2, 1, 1, 1, 4, 4]
        assert curve["test_error"].isna().all()


def test_errors_of_real_phases_come_from_their_tasks():
    steady = pd.DataFrame([[2, 2], [1, 1]], index=["a", "b"])
    split = pd.DataFrame([[2, 1], [1, 2]], index=["a", "b"])
    curve = top_k_curve(leaderboards=[steady, steady, split], random_state=0)
    assert curve["train_error"].tolist() == [0, 0]
    # The winner is first, tied or second with probabilities 1/4, 1/2 and 1/4.
    assert curve["test_error"].tolist() == pytest.approx([0.125**0.5] * 2, abs=0.02)


def test_the_thirds_share_no_dataset():
    # Each dataset has a winner of its own, which no other dataset ranks first.
    curve = top_k_curve(np.eye(3), n_repeats=20, random_state=0)
    assert curve["test_rank"].tolist() == [2.5] * 3


@pytest.mark.parametrize(
    ("name", "k", "filtered", "unfiltered"),
    [("statlog", 3, 1.90, 3.33), ("openml", 8, 12.1, 14.8)],
)
def test_the_filter_gains_on_real_matrices(real_matrix, name, k, filtered, unfiltered):
    ranks = top_k_curve(real_matrix(name), n_repeats=3000, random_state=0)["test_rank"]
    assert [ranks[k], ranks.iloc[-1]] == pytest.approx([filtered, unfiltered], rel=0.07)


def test_the_filter_gains_nothing_on_artificial(real_matrix):
    curve = top_k_curve(real_matrix("artificial"), n_repeats=3000, random_state=0)
    last = curve.iloc[-1]
    assert curve["test_rank"].min() > last["test_rank"] - 3 * last["test_error"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "exactly one"),
        ({"X": np.eye(2)}, "Got 2 datasets"),
        ({"X": np.full((3, 2), np.nan)}, "all NaN"),
        ({"rankings": [[0, 1], [0, 1]]}, "Got 2 phases"),
        ({"rankings": [[1, 2]] * 3}, "each of 0 to 1"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        top_k_curve(**arguments)
