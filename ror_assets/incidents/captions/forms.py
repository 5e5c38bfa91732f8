"""The JSON that a model fills in for a report."""

from typing import Literal

from pydantic import Field, field_validator

from ror_assets.incidents.captions.asking import Form, one_line
from ror_assets.incidents.captions.sheet import listed_label, listed_severity
from ror_assets.incidents.vocabulary import LABELS, SEVERITIES


class Words(Form):
    caption_before: str = Field(min_length=1)
    reason: str = Field(min_length=1)

    @field_validator("caption_before", "reason")
    @classmethod
    def _on_one_line(cls, text: str) -> str:
        return one_line(text)


class _Closed(Form):
    detection: Literal[-1, 0, 1]
    severity: Literal[SEVERITIES]  # type: ignore[valid-type]
    ego_involved: Literal[0, 1]
    label: Literal[tuple(LABELS)]  # type: ignore[valid-type]
    cyclists: int = Field(ge=0, le=999)
    animals: int = Field(ge=0, le=999)
    pedestrians: int = Field(ge=0, le=999)
    vehicles: int = Field(ge=0, le=999)

    @field_validator("severity", "label", mode="before")
    @classmethod
    def _as_listed(cls, value: object) -> str:
        return listed_label(listed_severity(str(value)))

    @field_validator("detection", "ego_involved", mode="before")
    @classmethod
    def _as_number(cls, value: object) -> object:
        return int(value) if isinstance(value, str) else value


class _Begins(Form):
    begins: int | None


# A later base's fields come first, so the model has described the scene before it must classify it.
class Whole(_Closed, Words):
    # The title is in the schema, and so in the key of each stored reply.
    model_config = Form.model_config | {"title": "_Filed"}


class Fields(_Closed, _Begins):
    pass


class Reconciled(Fields, Words):
    pass
