"""A specialist, and how its adapter is trained."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from ror_assets.project.settings.section import Section


class LoraSettings(Section):
    rank: PositiveInt = 16
    alpha: PositiveFloat = 32


class TrainingSettings(Section):
    epochs: PositiveInt = 1
    learning_rate: PositiveFloat = 1e-4
    lora: LoraSettings = LoraSettings()


class SpecialistSettings(Section):
    model: str
    """The base model: a key of `models`."""
    target: Literal["trace", "answer"]
    """`trace` learns to think in a TAR-RE trace and then answer; `answer` learns the answers alone."""
    sees_video: bool = True
    """False trains a blind adapter, from the questions alone."""
    training: TrainingSettings = TrainingSettings()
