"""A clip manifest's rows: which part of which source video each test clip is."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qs, urlsplit

from ror_assets.errors import RorError
from ror_assets.video.library import relative_path

COLUMNS = ("video_id", "youtube_url", "start", "end")

_TIME = re.compile(r"(?:\d{1,4}:(?:[0-5]?\d:)?[0-5]?\d|\d{1,6})(?:[.,]\d+)?")
_TIMES_IN_NAME = re.compile(r"_(\d{1,4})-(\d\d)_(\d{1,4})-(\d\d)$")


@dataclass(frozen=True)
class Cut:
    video_id: str
    url: str
    source: str
    """The source's id, which downloaders put in the file's name."""
    start: float
    end: float


def parse_manifest(path: Path, rows: Iterable[tuple[int, Mapping[str, str]]]) -> list[Cut]:
    """`rows` pairs each line's number with its cells. All faulty rows are reported together."""
    cuts: dict[PurePosixPath, Cut] = {}
    faults = []
    for line, cells in rows:
        try:
            cut = _cut(cells)
            if cuts.setdefault(relative_path(cut.video_id), cut) != cut:
                raise RorError(f"An earlier row cuts {cut.video_id!r} differently. Keep one of them.")
        except RorError as error:
            faults.append(f"{path}, line {line}: {error}")
    if faults:
        raise RorError("\n".join(faults))
    if not cuts:
        raise RorError(f"{path} has no rows. Give one row for each clip: {', '.join(COLUMNS)}.")
    return list(cuts.values())


def _cut(cells: Mapping[str, str]) -> Cut:
    start, end = _seconds("start", cells["start"]), _seconds("end", cells["end"])
    if named := _TIMES_IN_NAME.search(PurePosixPath(cells["video_id"]).stem):
        meant = (int(named[1]) * 60 + int(named[2]), int(named[3]) * 60 + int(named[4]))
        # A spreadsheet takes 1:25 for hours and minutes, and saves 01:25:00. The clip's name still has the truth.
        if (start / 60, end / 60) == meant:
            start, end = meant
    if end <= start:
        raise RorError(f"The clip ends at {cells['end']}, which is not after its start, {cells['start']}. Correct it.")
    return Cut(cells["video_id"], cells["youtube_url"], _source(cells["youtube_url"]), start, end)


def _seconds(column: str, text: str) -> float:
    if not _TIME.fullmatch(text):
        raise RorError(f"`{column}` is {text!r}. Write it as M:SS, H:MM:SS or seconds, in a column formatted as text.")
    return sum(float(field) * 60**power for power, field in enumerate(reversed(text.replace(",", ".").split(":"))))


def _source(url: str) -> str:
    try:
        parts = urlsplit(url)
        source = parse_qs(parts.query).get("v", [PurePosixPath(parts.path).stem])[0]
    except ValueError:
        source = ""
    if source in ("", "watch"):
        raise RorError(f"`youtube_url` is {url!r}, which names no video. Give the source's address or its id.")
    return source
