"""Models to compare as they are, with no training and no splits."""

from pydantic import PositiveInt, field_validator

from ror_assets.project.settings.answering import RESERVED_NAMES
from ror_assets.project.settings.section import Section


class EvaluateSettings(Section):
    models: tuple[str, ...] = ()
    """Keys of `models`. If there are any, each answers all the questions as it is, and nothing is trained."""
    limit: PositiveInt | None = None
    """Ask them about this many videos only."""

    @field_validator("models")
    @classmethod
    def _names_are_free(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        if taken := [name for name in models if name in RESERVED_NAMES]:
            raise ValueError(f"must not use the name {taken[0]}, which the score tables have for something else")
        return tuple(dict.fromkeys(models))
