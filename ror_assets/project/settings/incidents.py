"""How incident reports are written."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, StringConstraints, model_validator

from ror_assets.project.settings.incident_log import LogSettings
from ror_assets.project.settings.section import Section
from ror_assets.project.settings.thinking import Thinking


class Stage(Thinking):
    max_tokens: PositiveInt = 512
    """The most new tokens in a reply, thinking included."""
    thinking: bool = False
    """Let a model that has a thinking mode use it. Raise `max_tokens` to match."""


class CaptionSettings(Stage):
    model: str = "vlm"
    """The model that captions frames: a key of `models`."""
    every: PositiveInt = 10
    """The last frame of every so many is captioned."""
    size: int = Field(512, ge=32, le=4096)
    """The longer side of a frame, in pixels."""
    max_tokens: PositiveInt = 256
    """The most new tokens for one frame, thinking included."""


class OnsetSettings(Stage):
    model: str = "text"
    """The model that picks the incident frame from the captions: a key of `models`."""
    samples: int = Field(1, ge=1, le=64)
    """The replies that vote on the frame. A single one is not sampled."""
    max_prompt_bytes: int = Field(24000, ge=2000)
    """The longest prompt; longer clips are read in parts. A token is at least a byte, so this bounds the context."""
    most: PositiveInt = 1
    """The most incidents in one clip. After each, the captions that are far enough from it are read again."""
    apart: PositiveFloat = 10.0
    """The seconds by which two incidents' onsets must differ."""


class Window(Section):
    before: NonNegativeInt
    """Frames taken before the incident frame."""
    after: NonNegativeInt
    """Frames taken after it."""
    step: PositiveInt
    """The distance between them, in frames of the video."""

    @property
    def name(self) -> str:
        return f"{self.before} before, {self.after} after, step {self.step}"


_AUTHORS_WINDOWS = tuple(
    Window(before=before, after=after, step=step)
    for before, after, step in ((11, 2, 6), (6, 5, 10), (12, 11, 6), (6, 5, 8))
)


class ReportSettings(Stage):
    models: tuple[str, ...] = Field(("vlm",), min_length=1)
    """Keys of `models`. Each writes one candidate report for each window."""
    windows: tuple[Window, ...] = Field(_AUTHORS_WINDOWS, min_length=1)
    """The frames around the incident frame that a candidate is written from."""
    size: int = Field(512, ge=32, le=4096)
    """The longer side of a frame, in pixels."""
    max_tokens: PositiveInt = 768
    """The most new tokens in a reply, thinking included."""
    reconcile: bool = False
    """Ask for the closed fields, then for the captions, and then for a report that reconciles them."""
    samples: int = Field(1, ge=1, le=64)
    """The replies that vote at each step. A single one is not sampled."""
    second_look: bool = False
    """Let these models find an incident in a clip where the onset model found none."""

    @model_validator(mode="after")
    def _no_repeats(self) -> Self:
        if len(set(self.models)) < len(self.models) or len(set(self.windows)) < len(self.windows):
            raise ValueError("a model or window that is listed twice would vote twice; list each once")
        return self


class EnsembleSettings(Stage):
    model: str = "text"
    """The model that merges the candidates' captions: a key of `models`."""
    rewrite: bool = True
    """False picks the most central of the candidates' captions, with no model."""
    max_tokens: PositiveInt = 48
    """The most new tokens in a merged caption, thinking included."""


class WriterSettings(Stage):
    model: str | None = None
    """A key of `models`: one that sees each event's frames and facts, and words it. It must be able to write JSON."""
    frames: PositiveInt = 12
    """The frames of an event that it sees."""
    size: int = Field(640, ge=32, le=4096)
    """The longer side of a frame, in pixels."""
    max_tokens: PositiveInt = 256
    """The most new tokens for one event, thinking included."""


class IncidentSettings(Section):
    method: Literal["perception", "captions"] = "perception"
    """`perception` measures first, with `threshold`, `labels` and `writer`. `captions` is the paper's method."""
    threshold: float = Field(0.5, ge=0.1, le=1)
    """The confidence from which something is an event. A higher one gives fewer false alarms, and more misses."""
    labels: dict[str, Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]] = Field({})
    """Your own label for a situation, such as `near miss: Conflict`, in place of the challenge's."""
    writer: WriterSettings = WriterSettings()
    captions: CaptionSettings = CaptionSettings()
    onset: OnsetSettings = OnsetSettings()
    reports: ReportSettings = ReportSettings()
    ensemble: EnsembleSettings = EnsembleSettings()
    log: LogSettings = LogSettings()
