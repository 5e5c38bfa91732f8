"""Reads a file that says which clips hold a crash, and a file of the events that were found in them."""

import math
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import get_args

from ror_assets.dataset.limits import excerpt
from ror_assets.dataset.sheets import MissingColumnsError, Row, column_key, read_sheet
from ror_assets.dataset.typography import plain_form
from ror_assets.errors import RorError
from ror_assets.perception.records import CollisionType

_SWITCH = {"1": True, "yes": True, "true": True, "0": False, "no": False, "false": False}
_KINDS = {
    "truck": "lorry",
    "motorbike": "motorcycle",
    "scooter": "motorcycle",
    "bicycle": "cyclist",
    "person": "pedestrian",
}
_TYPES: dict[str, CollisionType] = {
    **{column_key(name): name for name in get_args(CollisionType)},
    **dict.fromkeys(("t_bone", "tbone", "side_impact", "angle"), "side"),
    "side_swipe": "sideswipe",
    "single_vehicle": "single",
}
_DETAILS = ("contact_seconds", "x", "y", "parties", "ego", "collision_type")
# Nexar's and ACCIDENT's names for our columns.
_OTHER_NAMES = {
    "video": ("path", "file_name", "id"),
    "crash": ("target",),
    "contact_seconds": ("time_of_event", "accident_time"),
    "x": ("center_x",),
    "y": ("center_y",),
    "seconds": ("duration",),
    "collision_type": ("type",),
}


@dataclass(frozen=True)
class Crash:
    """One that was labelled, or found. What is not known is None."""

    contact: float | None = None
    x: float | None = None
    y: float | None = None
    parties: frozenset[str] | None = None
    ego: bool | None = None
    confidence: float = 1.0
    collision_type: CollisionType | None = None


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
    """A row for each crash, and one with `crash` 0 for each clip without any.

    Without that column, a row that has a time of contact is a crash.
    """
    clips: dict[str, list[Row]] = {}
    for row in _label_rows(path):
        if not (video := row.cells[_named(row, "video")]):
            raise RorError(
                f"{path}, line {row.line}: `{_named(row, 'video')}` is empty. Fill it in, or delete the row."
            )
        clips.setdefault(video, []).append(row)
    if not clips:
        raise RorError(f"{path} holds no labels. Give a file with at least one row.")
    return [
        Labelled(
            video,
            _number(path, rows[0], "seconds"),
            tuple(_crash(path, row) for row in rows if _is_crash(path, row)),
        )
        for video, rows in clips.items()
    ]


def _label_rows(path: Path) -> list[Row]:
    known = ("seconds", *_DETAILS, *chain.from_iterable(_OTHER_NAMES.values()))
    # A time of contact can stand in for `crash`.
    aliases = _OTHER_NAMES | {"crash": ("target", "contact_seconds", *_OTHER_NAMES["contact_seconds"])}
    return read_sheet(path, ("video", "crash"), known, aliases)


def _named(row: Row, column: str) -> str:
    """The file's own name for one of our columns."""
    return next((name for name in (column, *_OTHER_NAMES.get(column, ())) if name in row.cells), column)


def _cell(row: Row, column: str) -> str:
    """Empty also where pandas or R wrote that a value is missing."""
    cell = plain_form(row.cells.get(_named(row, column), ""))
    return "" if cell.lower() in ("nan", "na") else cell


def _is_crash(path: Path, row: Row) -> bool:
    if _named(row, "crash") not in row.cells:
        return _number(path, row, "contact_seconds") is not None
    if (crash := _switch(path, row, "crash")) is None:
        raise RorError(f"{path}, line {row.line}: `{_named(row, 'crash')}` is empty. Fill it in, or delete the row.")
    return crash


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
        _collision_type(path, row),
    )


def _collision_type(path: Path, row: Row) -> CollisionType | None:
    cell = _cell(row, "collision_type")
    # A column that is only called `type` may be about something else.
    if cell and column_key(cell) not in _TYPES and "collision_type" in row.cells:
        rule = ", ".join(get_args(CollisionType))
        raise RorError(f"{path}, line {row.line}: `collision_type` is {excerpt(cell)!r}. It must be one of {rule}.")
    return _TYPES.get(column_key(cell))


def _switch(path: Path, row: Row, column: str) -> bool | None:
    cell = _cell(row, column).lower().removesuffix(".0")
    if cell and cell not in _SWITCH:
        raise RorError(f"{path}, line {row.line}: `{_named(row, column)}` is {excerpt(cell)!r}. It must be 0 or 1.")
    return _SWITCH.get(cell)


def _number(path: Path, row: Row, column: str, most: float = math.inf) -> float | None:
    if not (cell := _cell(row, column)):
        return None
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        number = math.nan
    if not (0 <= number <= most and math.isfinite(number)):
        rule = "a number from 0 to 1" if most == 1 else "a number of seconds, such as 3.5"
        raise RorError(f"{path}, line {row.line}: `{_named(row, column)}` is {excerpt(cell)!r}. It must be {rule}.")
    return number
