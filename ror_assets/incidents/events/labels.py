"""Reads a file that says which clips hold a crash, and a file of the events that were found in them."""

import math
from dataclasses import dataclass
from pathlib import Path

from ror_assets.dataset.limits import excerpt
from ror_assets.dataset.sheets import MissingColumnsError, Row, read_sheet
from ror_assets.dataset.typography import plain_form
from ror_assets.errors import RorError

_SWITCH = {"1": True, "yes": True, "true": True, "0": False, "no": False, "false": False}
_KINDS = {
    "truck": "lorry",
    "motorbike": "motorcycle",
    "scooter": "motorcycle",
    "bicycle": "cyclist",
    "person": "pedestrian",
}
_DETAILS = ("contact_seconds", "x", "y", "parties", "ego")


@dataclass(frozen=True)
class Crash:
    """One that was labelled, or found. What is not known is None."""

    contact: float | None = None
    x: float | None = None
    y: float | None = None
    parties: frozenset[str] | None = None
    ego: bool | None = None
    confidence: float = 1.0


@dataclass(frozen=True)
class Labelled:
    video: str
    seconds: float | None
    crashes: tuple[Crash, ...]


def is_event_sheet(path: Path) -> bool:
    """True also for a faulty one, so that reading it names the fault."""
    if not path.is_file() or path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return False
    try:
        read_sheet(path, ("video", "kind", "contact_seconds"))
    except MissingColumnsError:
        return False
    except RorError:
        return True
    return True


def read_labels(path: Path) -> list[Labelled]:
    """A row for each crash, and one with `crash` 0 for each clip without any."""
    clips: dict[str, list[Row]] = {}
    for row in read_sheet(path, ("video", "crash"), ("seconds", *_DETAILS)):
        if not row.cells["video"] or _switch(path, row, "crash") is None:
            raise RorError(f"{path}, line {row.line}: `video` or `crash` is empty. Fill it in, or delete the row.")
        clips.setdefault(row.cells["video"], []).append(row)
    if not clips:
        raise RorError(f"{path} holds no labels. Give a file with at least one row.")
    return [
        Labelled(
            video,
            _number(path, rows[0], "seconds"),
            tuple(_crash(path, row) for row in rows if _switch(path, row, "crash")),
        )
        for video, rows in clips.items()
    ]


def read_accidents(path: Path) -> dict[str, list[Crash]]:
    """Those of an `events.csv` that nobody has dismissed, by video. A video with other events only has none."""
    found: dict[str, list[Crash]] = {}
    for row in read_sheet(path, ("video", "kind"), ("confidence", "status", *_DETAILS)):
        kind = row.cells["kind"].lower()
        if kind not in ("accident", "hazard"):
            raise RorError(f"{path}, line {row.line}: `kind` is {excerpt(kind)!r}. It must be accident or hazard.")
        counts = kind == "accident" and row.cells.get("status", "").lower() != "dismissed"
        found.setdefault(row.cells["video"], []).extend([_crash(path, row)] if counts else [])
    return found


def _crash(path: Path, row: Row) -> Crash:
    words = row.cells.get("parties", "").lower().replace(",", " ").replace(";", " ").split()
    confidence = _number(path, row, "confidence", 1)
    return Crash(
        _number(path, row, "contact_seconds"),
        _number(path, row, "x", 1),
        _number(path, row, "y", 1),
        frozenset(_KINDS.get(word, word) for word in words) or None,
        _switch(path, row, "ego"),
        1.0 if confidence is None else confidence,
    )


def _switch(path: Path, row: Row, column: str) -> bool | None:
    cell = plain_form(row.cells.get(column, "")).lower().removesuffix(".0")
    if cell and cell not in _SWITCH:
        raise RorError(f"{path}, line {row.line}: `{column}` is {excerpt(cell)!r}. It must be 0 or 1.")
    return _SWITCH.get(cell)


def _number(path: Path, row: Row, column: str, most: float = math.inf) -> float | None:
    if not (cell := plain_form(row.cells.get(column, ""))):
        return None
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        number = math.nan
    if not (0 <= number <= most and math.isfinite(number)):
        rule = "a number from 0 to 1" if most == 1 else "a number of seconds, such as 3.5"
        raise RorError(f"{path}, line {row.line}: `{column}` is {excerpt(cell)!r}. It must be {rule}.")
    return number
