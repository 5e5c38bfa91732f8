"""Trains an adapter, unless the same one has been trained before."""

import gc
import shutil
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from ror_assets.errors import RorError
from ror_assets.progress import notice
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.training.adapters import Adapter, damage, read_adapter, read_record
from ror_assets.reasoning.training.jobs import Job, job_for
from ror_assets.reasoning.training.lessons import Lesson


def train_adapter(
    lessons: Sequence[Lesson],
    validation: Sequence[Lesson],
    model: ModelSettings,
    settings: TrainingSettings,
    stores: Stores,
    folder: Path,
    seed: int,
) -> Adapter:
    """The adapter in a folder of its own under `folder`. A run that was cut short goes on from its checkpoint."""
    if not any(lesson.targets for lesson in lessons):
        raise RorError("There is nothing to train on: the train split has no question with a readable video. Add some.")
    job = job_for(lessons, validation, model, settings, stores, folder, seed)
    if not job.path.exists() or _damage(job.path):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / f".{job.path.name}.lock"):
            if job.path.exists() and (problem := _damage(job.path)):
                _set_aside(job.path, problem)
            if not job.path.exists():
                _train(job)
    shutil.rmtree(job.scratch, ignore_errors=True)
    return read_adapter(job.path)


def as_long_as(first: Adapter, settings: TrainingSettings) -> TrainingSettings:
    """For a refit, which has no validation to stop it: as many epochs as were best for the first adapter."""
    return settings.model_copy(update={"epochs": first.best_epoch or settings.epochs})


def _damage(path: Path) -> str | None:
    """A bad record beside sound weights raises instead: those may have cost days, so the user decides."""
    return damage(path) or damage(path, read_record(path).weights_digest)


def _set_aside(path: Path, problem: str) -> None:
    aside = path.with_suffix(".damaged")
    shutil.rmtree(aside, ignore_errors=True)
    path.rename(aside)
    notice(f"The adapter in {path} is damaged: {problem}. It is moved to {aside.name}, and trained again.")


def _train(job: Job) -> None:
    import torch

    from ror_assets.reasoning.training.loop import train
    from ror_assets.reasoning.training.team import Team
    from ror_assets.reasoning.training.workers import launch

    if job.settings.processes > 1:
        launch(job)
        return
    try:
        train(job, Team())
    finally:
        # The model's modules refer to each other, so without this it would still be there when the next one loads.
        gc.collect()
        torch.cuda.empty_cache()
