"""A video file, the part of it that a model is shown, and the decoded frames."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ror_assets.files import digest
from ror_assets.project.settings.frames import FrameSettings

# Raise this when a change to this package gives other frames for the same clip. Frames, features, replies and
# adapters are all stored under keys that hold it.
FRAME_FORMAT = 1


@dataclass(frozen=True)
class Video:
    """A readable video, measured from its frames and not from its header."""

    video_id: str
    path: Path
    digest: str
    """The hash of the file's content."""
    duration: float
    """Seconds from the start of the first frame to the end of the last."""
    frame_count: int
    width: int
    height: int
    """With `width`, the size as displayed, after rotation."""

    @property
    def stream(self) -> int:
        """Which of the file's video streams it is. The main one is 0."""
        return 0


@dataclass(frozen=True)
class FurtherStream(Video):
    """Another camera in a video's file. Its digest is its own, so that its frames are stored apart."""

    number: int

    @property
    def stream(self) -> int:
        return self.number


@dataclass(frozen=True)
class Unreadable:
    video_id: str
    problem: str
    """The file, what is wrong with it, and the fix."""


@dataclass(frozen=True)
class Mark:
    """A box that is drawn on one frame: its centre and its size, as shares of the picture."""

    index: int
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Clip:
    """Names the frames that a model is shown, without decoding them."""

    video: Video
    frames: FrameSettings
    indices: tuple[int, ...] | None = None
    """These frames, counted from 0 in presentation order, instead of `frames.count` evenly spaced ones."""
    beneath: Video | None = None
    """A video, such as a gaze heatmap, whose frame of the same time is stacked beneath each frame."""
    facts: str = ""
    """What was measured in the video, as text that follows the frames in the prefix that all its prompts share."""
    shows_frames: bool = True
    """False shows the facts alone, which a text model can read."""
    marks: tuple[Mark, ...] = ()

    @property
    def key(self) -> str:
        """Names all that a model is shown."""
        if self.shows_frames and not self.facts:
            return self.frames_key
        return digest(self.shows_frames and self.frames_key, self.facts)

    @property
    def frames_key(self) -> str:
        """Names the frames alone, so that new facts cost no decoding and no vision features."""
        chosen = self.frames.count if self.indices is None else self.indices
        key = digest(self.video.digest, chosen, self.frames.size, self.beneath and self.beneath.digest)
        key = digest(key, self.marks) if self.marks else key
        return key if FRAME_FORMAT == 1 else digest(key, FRAME_FORMAT)


@dataclass(frozen=True)
class Frames:
    images: NDArray[np.uint8]
    """RGB, shaped (frames, height, width, 3), as displayed."""
    times: tuple[float, ...]
    """Seconds since the video's first frame."""
    indices: tuple[int, ...]
    """Each frame's place in the video, counted from 0."""
