"""What a model sees of a video."""

from pydantic import Field

from ror_assets.project.settings.section import Section


class FrameSettings(Section):
    count: int = Field(8, ge=1, le=1024)
    """Frames taken from each video, evenly spaced in time from the first to the last."""
    size: int = Field(512, ge=32, le=4096)
    """The longer side of a frame, in pixels. Smaller frames are not enlarged."""
