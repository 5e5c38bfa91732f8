"""A text as a rater reads it. Both sides are worded by the same code, so that no habit of a file shows."""

from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_uppercase

from ror_assets.dataset.questions import parse_question
from ror_assets.incidents.captions.sheet import COLUMNS
from ror_assets.incidents.vocabulary import COUNTS, DETECTIONS
from ror_assets.reasoning.options import is_relative
from ror_assets.review.records import Subject, Text
from ror_assets.review.wording import with_times, worded

_DETECTIONS = {str(value): name.capitalize() for value, name in DETECTIONS.items()}
_INVOLVED = {"0": "Not involved", "1": "Involved"}


@dataclass(frozen=True)
class CardRow:
    label: str
    value: str
    prose: bool = False
    time: float | None = None
    """A moment in the clip that the row points to."""
    pieces: tuple[tuple[str, float | None], ...] = ()
    """Where `value` names moments: its parts, each with its own."""


def question_card(subject: Subject) -> str:
    """The sides are called A and B, so options lose their letters, unless one of them names another."""
    if not subject.has_options:
        return subject.question
    stem, options = parse_question("mcq", subject.question)
    marks = (
        [f"Option {letter}:" for letter in ascii_uppercase] if any(map(is_relative, options)) else "•" * len(options)
    )
    return "\n".join([stem, *(f"{mark} {option}" for mark, option in zip(marks, options, strict=False))])


def answer_card(subject: Subject, text: Text) -> tuple[CardRow, ...]:
    shown, pieces = with_times(worded(subject.question, subject.has_options, text[0]))
    return (CardRow("Answer", shown, prose=True, pieces=pieces),)


def report_card(text: Text, time_of: Callable[[int], float | None]) -> tuple[CardRow, ...]:
    cells = dict(zip(list(COLUMNS)[1:], text, strict=True))
    frame = cells["onset_frame"]
    time = time_of(int(frame)) if frame else None
    start = f"Frame {frame}, not in the clip" if time is None else f"{time:.1f} s, frame {frame}"
    counts = [_counted(cells[field] or "?", field) for field in COUNTS if cells[field] != "0"]
    return (
        CardRow("Before", cells["caption_before"], prose=True),
        CardRow("Reason", cells["reason"], prose=True),
        CardRow("Finding", _DETECTIONS[cells["detection"]]),
        CardRow("Label", cells["label"]),
        CardRow("Severity", cells["severity"]),
        CardRow("Starts", start if frame else "", time=time),
        CardRow("Ego-car", _INVOLVED.get(cells["ego_involved"], "")),
        CardRow("Others", ", ".join(counts) or "None"),
    )


def _counted(count: str, plural: str) -> str:
    return f"{count} {plural.removesuffix('s') if count == '1' else plural}"
