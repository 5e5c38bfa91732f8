from collections import Counter

import pytest
from pydantic import ValidationError

from ror_assets.project.settings.training import TrainingSettings
from ror_assets.reasoning.training.lessons import Lesson, Target
from ror_assets.reasoning.training.schedule import plan_steps

LESSONS = [Lesson(None, tuple(Target(f"{clip}", f"{n}") for n in range(11))) for clip in range(5)]


def rates(**settings):
    return [
        step.learning_rate for step in plan_steps(LESSONS, TrainingSettings(epochs=1, learning_rate=1, **settings), 0)
    ]


def test_each_epoch_teaches_every_target_once_in_even_parts():
    steps = plan_steps(LESSONS, TrainingSettings(epochs=2, targets_per_step=5, clips_per_step=2), seed=0)
    assert [step.number for step in steps if step.ends_epoch] == [8, 16]
    for epoch in (steps[:8], steps[8:]):
        parts = [lesson.targets for step in epoch for lesson in step.lessons]
        assert Counter(sum(parts, ())) == Counter(target for lesson in LESSONS for target in lesson.targets)
        assert {len(part) for part in parts} == {3, 4}
        assert all(len({target.prompt for target in part}) == 1 for part in parts)
    assert [step.lessons for step in steps[:8]] != [step.lessons for step in steps[8:]]


def test_the_order_follows_the_seed():
    first, again, other = (plan_steps(LESSONS, TrainingSettings(epochs=1), seed) for seed in (1, 1, 2))
    assert first == again != other


def test_the_learning_rate_rises_falls_and_is_never_zero():
    assert rates(schedule="linear", warmup=0.2) == pytest.approx([0.5, 1, 0.75, 0.5, 0.25])
    assert rates(schedule="cosine", warmup=0.2) == pytest.approx([0.5, 1, 0.8536, 0.5, 0.1464], abs=1e-4)
    assert rates(schedule="constant", warmup=0.4) == pytest.approx([1 / 3, 2 / 3, 1, 1, 1])
    assert rates(clips_per_step=5) == [1]


def test_more_processes_than_clips_a_step_are_refused():
    with pytest.raises(ValidationError, match="clips_per_step to a multiple of 4"):
        TrainingSettings(processes=4)
