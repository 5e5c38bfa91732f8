"""What a model sees of a video."""

from typing import Literal

from pydantic import Field

from ror_assets.project.settings.section import Section


class FrameSettings(Section):
    added_later = {"spacing": "even", "boxes": False}

    count: int = Field(8, ge=1, le=1024)
    """Frames taken from each video."""
    size: int = Field(512, ge=32, le=4096)
    """The longer side of a frame, in pixels. Smaller frames are not enlarged."""
    spacing: Literal["auto", "even", "events"] = "auto"
    """A specialist's frames are `even` in time from the first to the last, or half of them gather around the `events`
    that were found. `auto` gathers them wherever the system measures its videos anyway."""
    boxes: bool = False
    """Draw a box around each road user of an event on a specialist's frames."""

    @property
    def follows_events(self) -> bool:
        return self.spacing == "events" or self.boxes
