"""How the incident log places and dates events, learns from verdicts, keeps evidence and blurs it."""

import re

from pydantic import Field, field_validator

from ror_assets.project.settings.camera import TimeZone
from ror_assets.project.settings.section import Section


class LogSettings(Section):
    camera_pattern: str | None = None
    """A regular expression that finds the camera's name in a clip's path, as its first group. Else the folder."""
    read_clocks: bool = True
    """Read the clock that is burned into a clip with an event, unless the file's name gives the time."""
    day_first: bool | None = None
    """Whether 03/04/2026 in a clock or a name is 3 April. By default, a date that reads both ways is not used."""
    time_zone: TimeZone | None = None
    """Of cameras that name none. By default this machine's."""
    keep_days: float | None = Field(None, ge=0)
    """Delete the evidence of events so many days after they were logged, unless they are signed off."""
    keep_dismissed_days: float | None = Field(None, ge=0)
    """Delete the evidence of dismissed events so many days after they were dismissed."""
    learn: bool = True
    """Stop raising an alarm at a place of a fixed camera where people have dismissed its like twice."""
    blur_page: bool = True
    """Blur the pictures and clips of `index.html`. False leaves people and number plates recognisable."""
    blur_every: float = Field(0.4, gt=0, le=2)
    """Seconds between the frames of a hand-over clip in which the detector looks for people and vehicles."""
    blur_size: int = Field(600, ge=64, le=2048)
    """The detector sees each such frame with the area of a square of this side, in pixels."""

    @field_validator("camera_pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"is not a regular expression: {error}") from error
        return pattern
