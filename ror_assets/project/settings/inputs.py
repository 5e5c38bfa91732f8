"""The user's files. Paths are relative to the project folder."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from ror_assets.project.settings.board import BoardChoice, BoardSettings
from ror_assets.project.settings.camera import CameraSettings
from ror_assets.project.settings.section import Section

_ONE_OR_MORE = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Paths = Annotated[tuple[Path, ...], _ONE_OR_MORE]
Names = Annotated[tuple[str, ...], _ONE_OR_MORE]


class Columns(Section):
    item_index: str | None = None
    """Your file's name for the question's id."""
    video_id: str | None = None
    """Its name for the video's path."""
    task_type: str | None = None
    """Its name for the task."""
    question: str | None = None
    """Its name for the question."""
    options: Names = ()
    """Its columns of options in order, or the one that holds them as a list."""
    answer: str | None = None
    """Its name for the gold answer."""
    reasoning: str | None = None
    """Its name for the trace."""
    group: str | None = None
    """Its name for the video's group."""
    first_option: Literal[0, 1] | None = None
    """Where answers are options' numbers: that of the first option. By default the file shows which."""


class Inputs(Section):
    annotations: Path | None = None
    """A file or a folder of annotated questions."""
    videos: Path | None = None
    """The folder that each `video_id` is relative to."""
    test: Path | None = None
    """Questions to answer in `out/submission.csv`, or `.json` if the board is a form."""
    folder_fps: float = Field(10, gt=0, le=1000)
    """The frame rate of a clip that is a folder of numbered pictures."""
    missing_videos: Literal["stop", "skip"] = "stop"
    """`skip` goes on without unreadable videos; their test rows are answered without video and marked so."""
    columns: Columns = Columns()
    """What your files of questions call each field, where that is not a common name."""
    group_pattern: str | None = None
    """A regular expression. What it (or its brackets) finds in a `video_id` is that video's group."""
    find_groups: bool = True
    """Also group the cuts of one recording by their names, and altered copies by their pictures."""
    incident_videos: Paths = ()
    """Clips to report on: a folder, a file or a list of them."""
    fixed_cameras: Paths = ()
    """Those of them, or their folders, that come from fixed cameras whatever `perception.camera` says or guesses."""
    moving_cameras: Paths = ()
    """Those that come from dashcams. Where both lists cover a clip, the longer path decides."""
    cameras: dict[Annotated[str, Field(coerce_numbers_to_str=True)], CameraSettings] = Field(default_factory=dict)
    """Your cameras by name: each one's source, kind, time zone, threshold, events and areas to ignore."""
    heatmaps: Path | None = None
    """A folder of gaze heatmap videos, named as the clips are."""
    incident_references: Path | None = None
    """A CSV of reference reports to score against."""
    board: BoardChoice = BoardSettings(extends="tar")
    """The tasks, metrics and files: `tar`, `psi-vqa`, `fetv`, a Python file, or a section of your own."""

    @field_validator("group_pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"is not a regular expression ({error})") from error
        return pattern
