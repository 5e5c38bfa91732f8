"""Facts that users bring: a stronger model's captions, a tracker's output, telematics. Each sentence is one fact."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Final

from ror_assets.dataset.intervals import intended_interval
from ror_assets.dataset.limits import excerpt
from ror_assets.dataset.sheets import Row, read_sheet
from ror_assets.dataset.timeline import Timeline
from ror_assets.dataset.timestamps import canonical_times, respell
from ror_assets.errors import RorError, some
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims.statements import Span, sentences
from ror_assets.video.names import bare_id

TOLD: Final = "told"
"""The topic of every fact that was given in words. Its value is `TIMED` if its row gave times."""
TIMED = "timed"
MOST_CHARACTERS = 200_000
"""Of one video's facts."""

_ALIASES = {"video_id": ("video", "video_path", "video_name"), "text": ("fact", "caption", "description")}
_TIME = re.compile(r"(\d[\d:.]*) ?(?:s|secs?|seconds)?", re.IGNORECASE)
_SHARE = re.compile(r"(\d*\.?\d+) ?(%?)")
# A video goes on a little after the last thing that is said of it.
_RUNS_ON, _SHORTEST_VIDEO = 1.25, 10.0


@dataclass(frozen=True)
class Told:
    """A row of the file, or a frame's caption."""

    text: str
    span: Span | None = None
    confidence: float = 1.0
    source: str = "file"


class FactFile:
    """Rows of `video_id` and `text`, and optionally `start`, `end` and `confidence`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._rows: dict[str, list[Told]] = {}
        if not path.is_file():
            raise RorError(f"facts.file is {path}, which is not a file. Name a CSV of video_id and text.")
        for row in read_sheet(path, ("video_id", "text"), ("start", "end", "confidence"), _ALIASES):
            name, text = (row.cell(column, *_ALIASES[column]) for column in ("video_id", "text"))
            if text and not name:
                raise RorError(f"{path}, line {row.line}: the fact has no video_id. Name its video.")
            if text:
                self._rows.setdefault(_plain(name), []).append(Told(text, self._span(row), self._confidence(row)))
        if not self._rows:
            raise RorError(f"{path} holds no facts. Give each a row with its video_id and its text.")
        for name, told in self._rows.items():
            if sum(len(one.text) for one in told) > MOST_CHARACTERS:
                raise RorError(f"{path}: the facts of {name} pass {MOST_CHARACTERS:,} characters. Cut the video up.")

    def about(self, video_ids: Iterable[str], paths: Mapping[str, Path] | None = None) -> dict[str, list[Told]]:
        """People name a video with or without its extension and its first folders. A name may fit only one.

        A name that fits no id may be the end of one of the `paths`, which are by id.
        """
        names = _endings({video_id: video_id for video_id in video_ids})
        by_path = _endings({video_id: path.absolute().as_posix() for video_id, path in (paths or {}).items()})
        found: dict[str, list[Told]] = {}
        for name, told in self._rows.items():
            fitting = sorted(names.get(name) or by_path.get(name) or set())
            meant = [one for one in fitting if _plain(one) == name] or fitting
            if len(meant) > 1 and _plain(meant[0]) != name:
                raise RorError(f"{self.path}: {name!r} could be {some(meant, 2)}. Give the whole video_id.")
            for video_id in meant:
                found.setdefault(video_id, []).extend(told)
        return found

    def _span(self, row: Row) -> Span | None:
        written = [cell for column in ("start", "end") if (cell := row.cells.get(column))]
        if not written:
            return None
        start, end = (_TIME.fullmatch(cell.replace(",", ".")) for cell in (written[0], written[-1]))
        span = intended_interval(f"start: {start[1]}, end: {end[1]}") if start and end else None
        if span and span[0] <= span[1]:
            return span if span[1] else None
        fix = "ends before it starts. Swap the times" if span else "is no time. Write seconds (4.8) or MM:SS.cc"
        raise RorError(f"{self.path}, line {row.line}: {excerpt(' to '.join(written))!r} {fix}.")

    def _confidence(self, row: Row) -> float:
        written = row.cells.get("confidence") or "1"
        share = _SHARE.fullmatch(written.replace(",", "."))
        if share and (value := float(share[1]) / (100 if share[2] else 1)) <= 1:
            return value
        raise RorError(
            f"{self.path}, line {row.line}: the confidence is {excerpt(written)!r}. Write 0 to 1, or 0% to 100%."
        )


def _endings(names: Mapping[str, str]) -> dict[str, set[str]]:
    """The ids whose name ends in each way."""
    found: dict[str, set[str]] = {}
    for video_id, name in names.items():
        parts = PurePosixPath(_plain(name)).parts
        for first in range(len(parts)):
            found.setdefault(str(PurePosixPath(*parts[first:])), set()).add(video_id)
    return found


def _plain(video_id: str) -> str:
    path = PurePosixPath(video_id.replace("\\", "/").casefold())
    return str(path.parent / bare_id(path.name))


def told_facts(video_id: str, told: Sequence[Told], duration: float | None = None) -> list[Fact]:
    """In the order given, with every time in their words as `<X.Y seconds>`."""
    timeline = Timeline([one.text for one in told], duration)
    facts = (
        Fact(video_id, TOLD, TIMED if one.span else "", start, end, one.confidence, text, source=one.source)
        for one in told
        for start, end in [one.span or (0, 0)]
        for text in sentences(respell(one.text, timeline))
    )
    return list(dict.fromkeys(facts))


def all_told_facts(told: Mapping[str, Sequence[Told]], durations: Mapping[str, float]) -> list[Fact]:
    return [fact for video_id, its in told.items() for fact in told_facts(video_id, its, durations.get(video_id))]


def likely_duration(facts: Iterable[Fact], questions: Iterable[str]) -> float:
    """Of a video that is not at hand. No answer is read for it, as that would give intervals away."""
    times = [time for fact in facts for time in (fact.end, *canonical_times(fact.text))]
    times += [time for question in questions for time in canonical_times(question)]
    return round(max(_SHORTEST_VIDEO, _RUNS_ON * max(times, default=0)), 1)
