"""Repaired copies of annotation files, in the layout that they came in.

Only spellings are repaired, where evidence has settled what was meant. What needs a look at the video is left.
"""

import filecmp
import json
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ror_assets.dataset.canonical import canonicalise_video
from ror_assets.dataset.columns import REQUIRED, names_of
from ror_assets.dataset.intake import annotation_files
from ror_assets.dataset.intervals import intended_interval, write_interval
from ror_assets.dataset.item_files import Entry, json_documents, json_entries, json_text, table_entries
from ror_assets.dataset.items import Item, RawItem, by_video
from ror_assets.dataset.limits import is_parquet, is_workbook, read_parquet
from ror_assets.dataset.sheets import edited_sheet
from ror_assets.dataset.tasks import task_of
from ror_assets.dataset.timestamps import clock
from ror_assets.dataset.workbooks import write_edited
from ror_assets.errors import RorError
from ror_assets.files import atomic_file, printable, write_text
from ror_assets.project.settings.inputs import Columns
from ror_assets.tables import write_table

_CLOCK_TIME = re.compile(r"(?<![\d:：.])\d+(?:[:：]\d+)+(?![\d]|[:：.]\d)")


@dataclass
class _Repair:
    """Of one record, which in a chat holds several items."""

    texts: list[str] = field(default_factory=list)
    """The items' questions, answers and traces. Other fields, such as a video's name, are left alone."""
    times: dict[str, str] = field(default_factory=dict)
    intervals: dict[str, str] = field(default_factory=dict)

    def of_text(self, text: str) -> str:
        bare = text.strip().replace("\r\n", "\n")
        if bare in self.intervals:
            return self.intervals[bare]
        if not any(bare in own or own in bare for own in self.texts):
            return text
        return _CLOCK_TIME.sub(lambda time: self.times.get(time[0], time[0]), text)

    def of_item(self, item: RawItem) -> RawItem:
        question, answer, reasoning = map(self.of_text, (item.question, item.answer, item.reasoning))
        return replace(item, question=question, answer=answer, reasoning=reasoning)

    def of_value(self, value: Any) -> Any:
        """Objects and arrays are changed in place."""
        if isinstance(value, dict) and {"start", "end"} <= value.keys() and json.dumps(value) in self.intervals:
            value.update(json.loads(self.intervals[json.dumps(value)]))
        elif isinstance(value, dict):
            value.update({key: self.of_value(inner) for key, inner in value.items()})
        elif isinstance(value, list):
            value[:] = map(self.of_value, value)
        return self.of_text(value) if isinstance(value, str) else value


def write_repaired(
    path: Path, folder: Path, raw: Sequence[RawItem], durations: Mapping[str, float], columns: Columns
) -> list[str]:
    """Copy into `folder` each file that the items at `path` came from. Returns the ids of the items repaired."""
    repairs: dict[str, dict[str, _Repair]] = {item.file: {} for item in raw}
    files = [file for file in annotation_files(path) if printable(file.name) in repairs]
    for file in files:
        if (folder / file.name).exists() and file.samefile(folder / file.name):
            raise RorError(f"{folder} holds the annotations, which would be overwritten. Give --fixed another folder.")
    repaired = []
    for video_id, own in by_video(raw).items():
        for item, needed in _video_repairs(own, durations.get(video_id)):
            repair = repairs[item.file].setdefault(item.place.partition(", turn")[0], _Repair())
            repair.texts += needed.texts
            repair.times |= needed.times
            repair.intervals |= needed.intervals
            repaired.append(item.item_id)
    with TemporaryDirectory() as drafts:
        for file in files:
            _write_copy(file, Path(drafts, file.name), repairs[printable(file.name)], columns)
        _deliver({Path(drafts, file.name): folder / file.name for file in files})
    return repaired


def _deliver(copies: Mapping[Path, Path]) -> None:
    """All or none. People go on repairing the copies by hand, so one that differs is never replaced."""
    for draft, copy in copies.items():
        if copy.exists() and not filecmp.cmp(draft, copy, shallow=False):
            raise RorError(
                f"{copy} differs from the new copy, and may hold your edits. Delete it, or give --fixed another folder."
            )
    for draft, copy in copies.items():
        with atomic_file(copy) as target:
            shutil.copyfile(draft, target)


def _video_repairs(raw: Sequence[RawItem], duration: float | None) -> list[tuple[RawItem, _Repair]]:
    """Empty if a repair would change how another time of the video is read: a misspelling is evidence too."""
    items = list(canonicalise_video(raw, duration))
    repairs = [
        _Repair(
            [text.strip() for text in (read.question, read.answer, read.reasoning) if text.strip()],
            _respelt_times(item),
            _respelt_interval(item, duration),
        )
        for read, item in zip(raw, items, strict=True)
    ]
    pairs = list(zip(raw, repairs, strict=True))
    needed = [(read, repair) for read, repair in pairs if repair.times or repair.intervals]
    after = canonicalise_video([repair.of_item(read) for read, repair in pairs], duration)
    return needed if needed and list(map(_readings, after)) == list(map(_readings, items)) else []


def _readings(item: Item) -> set[tuple[str, float, bool]]:
    return {(time.field, round(time.seconds, 2), time.doubtful) for time in item.times}


def _respelt_times(item: Item) -> dict[str, str]:
    return {time.written: clock(time.seconds) for time in item.times if time.colon_is_decimal and not time.doubtful}


def _respelt_interval(item: Item, duration: float | None) -> dict[str, str]:
    ends = [time for time in item.times if time.field == "answer"]
    if task_of(item).outcome != "interval" or any(time.doubtful for time in ends):
        return {}
    if len({(time.written.count(":"), "." in time.written) for time in ends}) < 2:
        return {}
    meant = intended_interval(item.answer, duration, {time.written: time.seconds for time in ends})
    return {item.answer.strip(): write_interval(*meant)} if meant else {}


def _write_copy(file: Path, copy: Path, repairs: Mapping[str, _Repair], columns: Columns) -> None:
    if not repairs:
        shutil.copyfile(file, copy)
    elif is_workbook(file):
        write_edited(file, copy, {place: repair.of_text for place, repair in repairs.items()})
    elif is_parquet(file):
        rows = read_parquet(file)
        _repair(table_entries(file, rows, columns), repairs)
        write_table(copy, pa.Table.from_pylist(rows, pq.read_schema(file)))
    else:
        if (text := json_text(file)) is None:
            edits = {int(place.removeprefix("line ")): repair.of_text for place, repair in repairs.items()}
            text = edited_sheet(file, REQUIRED, names_of(columns), edits)
        else:
            text = _edited_json(file, text, repairs, columns)
        original = file.read_bytes()
        mark = "\ufeff" if original.startswith("\ufeff".encode()) else ""
        write_text(copy, mark + (text.replace("\n", "\r\n") if b"\r\n" in original else text))


def _repair(entries: Sequence[Entry], repairs: Mapping[str, _Repair]) -> None:
    for entry in entries:
        if entry.place in repairs:
            repairs[entry.place].of_value(entry.source)


def _edited_json(file: Path, text: str, repairs: Mapping[str, _Repair], columns: Columns) -> str:
    documents = json_documents(file, text)
    _repair(list(json_entries(file, documents, columns)), repairs)
    escapes = text.isascii()
    if None in documents:
        indent = re.match(r"\s*[\[{] *\n([ \t]*)", text)
        written = json.dumps(documents[None], ensure_ascii=escapes, indent=indent[1] if indent else None)
        return written + text[len(text.rstrip()) :]
    lines = text.split("\n")
    for number in {int(place.removeprefix("line ").partition(",")[0]) for place in repairs}:
        lines[number - 1] = json.dumps(documents[number], ensure_ascii=escapes)
    return "\n".join(lines)
