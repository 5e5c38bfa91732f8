import numpy as np
import pytest
from scipy import stats

from ror_assets.dataset.tasks import TASKS
from ror_assets.errors import RorError
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.resampling import holm
from ror_assets.scoring.significance import compare, estimate
from ror_assets.scoring.tar import summarise

LOCALISATION = "temporal_localization"
TWELVE = [*TASKS, "bcq", "bcq_openended"]


def scored(values, task="open_qa", videos=None):
    videos = range(len(values)) if videos is None else videos
    rows = enumerate(zip(values, videos, strict=True))
    return [ItemScore("s", "holdout", f"{task}{n}", f"v{video}", task, value) for n, (value, video) in rows]


def trial(random, videos, questions=TWELVE):
    """Two equally good systems, each with its own good and bad videos, so that a video's items move together."""
    difficulty = random.normal(0, 0.1, (videos, len(questions)))
    exact = np.array([TASKS[task].metric == "accuracy" for task in questions])

    def system():
        level = 0.6 + difficulty + random.normal(0, 0.1, (videos, 1)) + random.normal(0, 0.08, difficulty.shape)
        values = np.where(exact, random.random(level.shape) < level, level).tolist()
        return [
            ItemScore("s", "holdout", (video, n), video, task, value)
            for video, row in enumerate(values)
            for n, (task, value) in enumerate(zip(questions, row, strict=True))
        ]

    return system(), system()


def test_the_interval_covers_zero_in_95_percent_of_trials_with_no_true_difference():
    random = np.random.default_rng(0)
    questions = ["bcq", "bcq", "mcq", "open_qa", "causal_linkage"]
    found = [compare(*trial(random, 70, questions), 1000, seed) for seed in range(2000)]
    print(
        "COV", np.mean([each.low <= 0 <= each.high for each in found]), np.mean([each.p_value < 0.05 for each in found])
    )
    assert 0.93 <= np.mean([each.low <= 0 <= each.high for each in found]) <= 0.97
    assert 0.035 <= np.mean([each.p_value < 0.05 for each in found]) <= 0.065
    flagged = [any(task.verdict != "no clear difference" for task in each.by_task.values()) for each in found]
    assert np.mean(flagged) <= 0.06


def test_the_interval_holds_when_one_task_is_asked_of_few_videos():
    random = np.random.default_rng(1)
    found = []
    for seed in range(600):
        a, b = (
            scored(random.normal(0.5, 0.1, 70)) + scored(random.normal(0.5, 0.1, 8), "causal_linkage") for _ in "ab"
        )
        found.append(compare(a, b, 1000, seed))
    assert 0.92 <= np.mean([each.low <= 0 <= each.high for each in found]) <= 0.98


def test_few_videos_give_at_most_five_percent_false_findings():
    random = np.random.default_rng(2)
    found = [compare(*trial(random, 3 + n % 8, ["bcq", "open_qa"]), 1024, n) for n in range(2000)]
    assert np.mean([each.p_value < 0.05 for each in found]) <= 0.05
    assert np.mean([each.low <= 0 <= each.high for each in found]) >= 0.92
    print(
        "COV",
        [np.mean([each.low <= 0 <= each.high for each in found[k::8]]) for k in range(8)],
        np.mean([each.low <= 0 <= each.high for each in found]),
        np.mean([each.p_value < 0.05 for each in found]),
    )
    assert all((each.verdict == "too few to tell") == (each.videos < 10) for each in found)


@pytest.mark.parametrize("videos", range(3, 11))
def test_the_false_finding_rate_is_at_most_five_percent_over_every_pattern_of_signs(videos):
    sizes = np.random.default_rng(videos).random(videos)
    # The test is two-sided, so half of the patterns stand for all.
    signs = 1 - 2 * (np.arange(2 ** (videos - 1))[:, None] >> np.arange(videos) & 1)
    p_values = [compare(scored([0.0] * videos), scored(sizes * row), 1024, 0).p_value for row in signs]
    assert np.mean(np.array(p_values) < 0.05) <= 0.05


def test_the_p_value_on_few_videos_is_scipys_exact_one():
    a, b = np.random.default_rng(3).random((2, 9))
    exact = stats.permutation_test((b - a,), np.mean, permutation_type="samples", n_resamples=np.inf)
    assert compare(scored(a), scored(b), 10_000, 0).p_value == pytest.approx(exact.pvalue)


def test_on_many_videos_the_figures_are_close_to_a_paired_t_test():
    a, b = np.random.default_rng(4).normal((0.5, 0.51), 0.1, (200, 2)).T
    found, expected = compare(scored(a), scored(b), 20_000, 0), stats.ttest_rel(b, a)
    low, high = expected.confidence_interval()
    assert (found.low, found.high, found.noise_floor) == pytest.approx((low, high, (high - low) / 2), abs=1e-3)
    assert found.p_value == pytest.approx(expected.pvalue, abs=0.01)


def test_repeating_a_videos_items_adds_no_certainty():
    a, b = np.random.default_rng(5).random((2, 20))
    once = compare(scored(a), scored(b), 2000, 0)
    videos = np.repeat(np.arange(20), 12)
    repeated = compare(scored(a.repeat(12), videos=videos), scored(b.repeat(12), videos=videos), 2000, 0)
    assert (repeated.low, repeated.high, repeated.p_value) == pytest.approx((once.low, once.high, once.p_value))


def test_the_difference_is_that_of_the_leaderboard_means_whatever_the_tasks_sizes():
    a = scored([0.0, 0.0, 0.0, 1.0], "bcq") + scored([0.5]) + scored([None, 0.2, 0.4], LOCALISATION)
    b = scored([1.0, 1.0, 0.0, 1.0], "bcq") + scored([0.4]) + scored([0.9, None, None], LOCALISATION)
    found = compare(a, b, 1000, 0)
    assert found.difference == pytest.approx((0.5 - 0.1) / 2)
    assert found.difference == pytest.approx(summarise(b)["leaderboard_mean"] - summarise(a)["leaderboard_mean"])
    assert found.by_task[LOCALISATION].difference == pytest.approx(0.9 - 0.3)
    assert (found.videos, found.items) == (4, 5)
    assert found.by_task["open_qa"].low is None


def test_localisation_alone_is_compared_even_if_one_side_is_all_unreadable():
    found = compare(scored([None] * 12, LOCALISATION), scored([0.5] * 12, LOCALISATION), 1000, 0)
    assert (found.difference, found.low, found.high) == pytest.approx((0.5, 0.5, 0.5))


def test_a_real_gain_is_found_and_its_direction_named():
    a, b = trial(np.random.default_rng(6), 70)
    b = [ItemScore(**vars(s) | {"score": s.score + 0.9 * (s.task == "open_qa")}) for s in b]
    found = compare(a, b, 2000, 0)
    assert (found.verdict, compare(b, a, 2000, 0).verdict) == ("better", "worse")
    assert [task for task, gap in found.by_task.items() if gap.verdict == "better"] == ["open_qa"]
    assert found.by_task["open_qa"].p_holm == pytest.approx(10 / 2001)


def test_a_system_equals_itself():
    a, _ = trial(np.random.default_rng(7), 30)
    found = compare(a, a[::-1], 1000, 0)
    assert (found.difference, found.low, found.high, found.p_value) == pytest.approx((0, 0, 0, 1))


def test_holms_correction_matches_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_a_scores_interval_is_close_to_students():
    values = np.random.default_rng(8).normal(0.5, 0.1, 25)
    found = estimate(scored(values), 20_000, 0)
    assert found.value == pytest.approx(values.mean())
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=4e-3)


def test_an_interval_stays_within_what_the_metric_can_be():
    found = estimate(scored([0.0, 1.0, 1.0], "bcq"), 1000, 0)
    assert (found.low, found.high) == (0, 1)


def test_systems_scored_on_different_items_are_refused():
    with pytest.raises(RorError, match="same items"):
        compare(scored([0.1, 0.2]), scored([0.1]), 1000, 0)
