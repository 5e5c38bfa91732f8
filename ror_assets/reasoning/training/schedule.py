"""Which targets make up each optimiser step, and at what learning rate. Both depend on the seed and settings alone."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from ror_assets.files import seed_for
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.reasoning.training.lessons import Lesson

_DECAYS = {
    "constant": lambda done: 1.0,
    "linear": lambda done: 1 - done,
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
}


@dataclass(frozen=True)
class Step:
    number: int
    """Counted from 1."""
    lessons: tuple[Lesson, ...]
    learning_rate: float
    ends_epoch: bool


def plan_steps(lessons: Sequence[Lesson], settings: TrainingSettings, seed: int) -> list[Step]:
    size = settings.clips_per_step
    batches = []
    for epoch in range(settings.epochs):
        shuffler = random.Random(seed_for(seed, "epoch", epoch))
        parts = [part for lesson in lessons for part in _deal(lesson, settings.targets_per_step, shuffler)]
        shuffler.shuffle(parts)
        batches += [(tuple(parts[at : at + size]), at + size >= len(parts)) for at in range(0, len(parts), size)]
    return [
        Step(index + 1, batch, _learning_rate(index, len(batches), settings), ends_epoch)
        for index, (batch, ends_epoch) in enumerate(batches)
    ]


def _deal(lesson: Lesson, most: int | None, shuffler: random.Random) -> list[Lesson]:
    """The lesson's targets in as few parts as `most` allows, of even size."""
    if most is None:
        return [lesson]
    targets = shuffler.sample(lesson.targets, len(lesson.targets))
    parts = math.ceil(len(targets) / most)
    return [Lesson(lesson.clip, tuple(targets[first::parts])) for first in range(parts)]


def _learning_rate(index: int, steps: int, settings: TrainingSettings) -> float:
    """Never 0, which would waste a step of a short run."""
    rising = int(settings.warmup * steps)
    if index < rising:
        return settings.learning_rate * (index + 1) / (rising + 1)
    return settings.learning_rate * _DECAYS[settings.schedule]((index - rising) / (steps - rising))
