"""All that one adapter is trained from, and the name that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ror_assets.files import digest
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.training.lessons import Lesson
from ror_assets.vlm.local.checkpoint import locate, resolve_precision

# Raise this when a change to this package changes the weights that the same job gives.
TRAINER_FORMAT = 1


@dataclass(frozen=True)
class Job:
    lessons: tuple[Lesson, ...]
    validation: tuple[Lesson, ...]
    model: ModelSettings
    settings: TrainingSettings
    stores: Stores
    seed: int
    recipe: dict[str, Any]
    data_digest: str
    path: Path
    """The adapter's folder."""

    @property
    def scratch(self) -> Path:
        """Holds the checkpoint until the adapter is whole."""
        return self.path.with_suffix(".unfinished")


def job_for(
    lessons: Sequence[Lesson],
    validation: Sequence[Lesson],
    model: ModelSettings,
    settings: TrainingSettings,
    stores: Stores,
    folder: Path,
    seed: int,
) -> Job:
    taught, data_digest = _in_order(lessons)
    held_out, validation_digest = _in_order(validation)
    checkpoint = locate(model, stores)
    recipe = {
        "model": {
            "weights": checkpoint.content,
            "precision": resolve_precision(model),
            "quantization": model.quantization,
        },
        "training": settings.output_settings(),
        "seed": seed,
    }
    # Where validation picks no epoch it changes no weight, so a new validation video must not cost a training.
    picks = held_out and settings.patience is not None and settings.epochs > 1
    name = digest(TRAINER_FORMAT, checkpoint.identity, recipe, data_digest, *([validation_digest] if picks else []))[
        :16
    ]
    return Job(taught, held_out, model, settings, stores, seed, recipe, data_digest, folder / name)


def _in_order(lessons: Sequence[Lesson]) -> tuple[tuple[Lesson, ...], str]:
    """Sorted by content and hashed, so that neither their order nor where the videos lie changes an adapter."""
    hashed = [(digest(lesson.clip and lesson.clip.key, lesson.targets), lesson) for lesson in lessons if lesson.targets]
    hashed.sort(key=lambda pair: pair[0])
    return tuple(lesson for _, lesson in hashed), digest([content for content, _ in hashed])
