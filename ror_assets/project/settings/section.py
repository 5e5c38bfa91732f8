"""What every section of a recipe shares."""

from typing import Any, ClassVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator, model_validator

from ror_assets.project.keys import AddedLater, for_key

STORED = {"stored": True}
"""The pydantic `context` in which to read settings that an earlier release stored, such as a registered system's."""


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    speed_only: ClassVar[frozenset[str]] = frozenset()
    """Fields that change how fast a result comes, never the result. Changing them re-runs nothing."""
    added_later: ClassVar[AddedLater] = {}

    @model_validator(mode="before")
    @classmethod
    def _stored_settings_do_what_they_did(cls, values: Any, info: ValidationInfo) -> Any:
        if info.context != STORED or not isinstance(values, dict):
            return values
        return {name: value for name, value in {**cls.added_later, **values}.items() if name in cls.model_fields}

    @field_validator("*", mode="before")
    @classmethod
    def _yes_is_no_number(cls, value: Any, info: ValidationInfo) -> Any:
        # YAML reads yes, no, on and off as booleans, which pydantic would take for 1 and 0.
        kind = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and kind is not bool and bool not in get_args(kind):
            raise ValueError("is not a switch, and takes no yes, no, on or off")
        return value

    def output_settings(self) -> dict[str, Any]:
        """The values that can change a result, for hashing."""
        fields = {name: output_value(value) for name, value in self if name not in self.speed_only}
        return for_key(fields, self.added_later)


def output_value(value: Any) -> Any:
    """Settings, alone or in containers, without those that only change speed."""
    if isinstance(value, Section):
        return value.output_settings()
    if isinstance(value, dict):
        return {key: output_value(entry) for key, entry in value.items()}
    if isinstance(value, tuple | list):
        return [output_value(entry) for entry in value]
    return value
