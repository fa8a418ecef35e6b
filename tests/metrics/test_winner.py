import pytest
from sklearn.pipeline import make_pipeline

from skmetarec import MeanStrategy
from skmetarec.metrics import winner_rank_scorer
from skmetarec.preprocessing import ScoreNormalizer

TRAIN = [[3, 2, 1]]


@pytest.mark.parametrize(
    ("held_out", "weights", "rank"),
    [
        ([[3, 2, 1]], None, 1),
        ([[2, 2, 1]], None, 1.5),
        ([[float("nan"), -2, -2]], None, 3),
        ([[900, 2, 1], [1, 3, 2], [2, 3, 1]], None, 2),
        ([[900, 2, 1], [1, 3, 2], [2, 3, 1]], [9, 1, 1], 1),
    ],
)
def test_the_winners_place_by_mean_rank(held_out, weights, rank):
    strategy = MeanStrategy().fit(TRAIN)
    assert winner_rank_scorer(strategy, held_out, sample_weight=weights) == -rank


def test_a_pipeline_is_judged_on_what_its_strategy_sees_or_on_y():
    errors = ScoreNormalizer(greater_is_better=False)
    pipeline = make_pipeline(errors, MeanStrategy()).fit(TRAIN)
    assert winner_rank_scorer(pipeline, TRAIN) == -1
    assert winner_rank_scorer(pipeline, TRAIN, TRAIN) == -3
