"""A camera that lasts: where its video comes from, and what is looked for in it."""

import re
from typing import Annotated, Any
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, field_validator

from ror_assets.project.settings.perception import CameraSetting
from ror_assets.project.settings.section import Section

_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
# Up to the last @, as people paste passwords that hold one. Some cameras take theirs in the path or the query.
_LOGIN = re.compile(r"(?<=://).*@")
_SECRET_FIELD = re.compile(r"((?:pass(?:word|wd)?|pwd|token|key|secret|auth)=)[^&;\s]*", re.IGNORECASE)


def without_password(text: str) -> str:
    return _SECRET_FIELD.sub(r"\1***", _LOGIN.sub("***@", text))


def is_address(source: str) -> bool:
    return _ADDRESS.match(source) is not None


def _known_zone(name: str) -> str:
    if zone := {one.casefold(): one for one in available_timezones()}.get(name.strip().casefold()):
        return zone
    raise ValueError("must name a time zone, such as Europe/London, America/Los_Angeles or UTC")


TimeZone = Annotated[str, AfterValidator(_known_zone)]
_Fraction = Annotated[float, Field(ge=0, le=1)]
_Polygon = Annotated[tuple[tuple[_Fraction, _Fraction], ...], Field(min_length=3)]


class CameraSettings(Section):
    source: str | None = Field(None, repr=False)
    """An `rtsp://` address, or its recorder's folder. `${NAME}` in an address is read from the environment."""
    kind: CameraSetting = "auto"
    """`fixed`, or `moving` for a dashcam. By default it is guessed."""
    time_zone: TimeZone | None = None
    """Where it stands, such as `America/Los_Angeles`. By default `incidents.log.time_zone`."""
    threshold: float | None = Field(None, ge=0, le=1)
    """The confidence from which something is an event. By default `incidents.threshold`."""
    events: tuple[str, ...] = ()
    """The situations that it looks for. By default all."""
    ignore: tuple[_Polygon, ...] = ()
    """Areas in which no event is raised: each a list of corners `[x, y]`, in fractions of the frame."""

    @field_validator("events", mode="before")
    @classmethod
    def _one_or_more(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value
