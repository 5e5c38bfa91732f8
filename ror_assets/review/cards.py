"""A text as a rater reads it. Both sides are worded by the same code, so that no habit of a file shows."""

from collections.abc import Callable
from dataclasses import dataclass

from ror_assets.incidents.sheet import COLUMNS
from ror_assets.incidents.vocabulary import COUNTS, DETECTIONS
from ror_assets.review.records import Text

_DETECTIONS = {str(value): name.capitalize() for value, name in DETECTIONS.items()}
_INVOLVED = {"0": "Not involved", "1": "Involved"}


@dataclass(frozen=True)
class Line:
    label: str
    value: str
    prose: bool = False
    time: float | None = None
    """A moment in the clip that the line points to."""


def answer_card(text: Text) -> tuple[Line, ...]:
    return (Line("Answer", text[0], prose=True),)


def report_card(text: Text, time_of: Callable[[int], float | None]) -> tuple[Line, ...]:
    cells = dict(zip(list(COLUMNS)[1:], text, strict=True))
    frame = cells["onset_frame"]
    time = time_of(int(frame)) if frame else None
    start = f"Frame {frame}, not in the clip" if time is None else f"{time:.1f} s, frame {frame}"
    counts = [_counted(cells[field] or "?", field) for field in COUNTS if cells[field] != "0"]
    return (
        Line("Before", cells["caption_before"], prose=True),
        Line("Reason", cells["reason"], prose=True),
        Line("Finding", _DETECTIONS[cells["detection"]]),
        Line("Label", cells["label"]),
        Line("Severity", cells["severity"]),
        Line("Starts", start if frame else "", time=time),
        Line("Ego-car", _INVOLVED.get(cells["ego_involved"], "")),
        Line("Others", ", ".join(counts) or "None"),
    )


def _counted(count: str, plural: str) -> str:
    return f"{count} {plural.removesuffix('s') if count == '1' else plural}"
