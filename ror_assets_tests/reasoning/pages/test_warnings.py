import pytest

from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.reasoning.pages.warnings import run_warnings
from ror_assets.scoring.records import ItemScore


def warnings(videos=10, validation=(), test=(), score=0.5, **settings):
    scores = [ItemScore("judged", "holdout", str(n), str(n), "temporal_localization", score) for n in range(videos)]
    return run_warnings(scores, validation, test, ScoringSettings(**settings))


def test_nine_videos_are_too_few_and_ten_are_not():
    assert warnings(10) == []
    assert "the holdout has 9" in warnings(9)[0]


@pytest.mark.parametrize(
    ("validation", "test", "expected"),
    [
        ([25, 30, 60], [9, 10, 11], "30.0 s against 10.0 s"),
        ([4], [10], "4.0 s against 10.0 s"),
        ([10] * 40 + [300] * 30, [10] * 80, "10.0 to 300.0 s against 10.0 to 10.0 s"),
    ],
)
def test_validation_clips_unlike_the_test_clips_are_warned_of(validation, test, expected):
    (warning,) = warnings(validation=validation, test=test)
    assert expected in warning


@pytest.mark.parametrize(("validation", "test"), [([9, 12], [10, 11]), ([10] * 70, [10.1] * 80), ([10], [])])
def test_clips_of_like_length_are_not(validation, test):
    assert warnings(validation=validation, test=test) == []


def test_items_left_out_of_a_mean_are_counted():
    assert "10 of 10 in temporal_localization" in warnings(score=None)[0]


def test_another_scorer_is_named():
    assert "layer 3" in warnings(bertscore_layer=3)[0]
