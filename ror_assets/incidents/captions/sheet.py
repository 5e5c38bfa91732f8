"""The challenge's CSV of incident reports."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from ror_assets.dataset.answers import plain_words
from ror_assets.dataset.limits import is_parquet
from ror_assets.dataset.sheets import MissingColumnsError, Row, read_sheet, write_sheet
from ror_assets.errors import RorError
from ror_assets.incidents.records import Report
from ror_assets.incidents.vocabulary import COUNTS, DETECTIONS, LABELS, SEVERITIES
from ror_assets.progress import notice
from ror_assets.video.names import bare_id

COLUMNS = {
    "video_id": "video",
    "onset_frame": "Incident window start frame",
    "detection": "Incident Detection",
    "severity": "Crash Severity",
    "ego_involved": "Ego-car involved",
    "label": "Label",
    "cyclists": "Number of Bicyclists/Scooters",
    "animals": "Number of animals involved",
    "pedestrians": "Number of pedestrians involved",
    "vehicles": "Number of vehicles involved (excluding ego-car)",
    "caption_before": "Caption Before Incident",
    "reason": "Reason of Incident",
}
"""The column of each field of a Report, in the challenge's order."""

CAPTIONS = ("caption_before", "reason")

# "12.0" is how pandas saves a column with gaps. "1.000" could be 1 or 1000, so it is refused.
_WHOLE = re.compile(r"[+-]?\d{1,9}(?=(?:[.,]00?)?$)")
_NOT_GIVEN = {"", "nan", "n/a", "na", "null", "-"}
_WORDS = {
    "detection": {name: value for value, name in DETECTIONS.items()},
    "ego_involved": {"no": 0, "false": 0, "yes": 1, "true": 1},
}
_RULES = {
    "onset_frame": (range(10**9), "a frame number, counted from 1"),
    "detection": (range(-1, 2), "-1 (no incident), 0 (hazard) or 1 (accident)"),
    "ego_involved": (range(2), "0 or 1"),
    **dict.fromkeys(COUNTS, (range(10**9), "a whole number, 0 or more")),
}

_LABELS = {plain_words(label): label for label in LABELS}
_SEVERITIES = {
    plain_words(form): severity for severity in SEVERITIES for form in (severity, severity[0], severity[2:])
} | {f"{severity[0]} 0": severity for severity in SEVERITIES}


def listed_label(text: str) -> str:
    """The challenge's spelling of a label; the text itself if it is off the list."""
    return _LABELS.get(plain_words(text), text)


def listed_severity(text: str) -> str:
    """The challenge's spelling of a severity given by number, words or both; the text itself if it is off the list."""
    return text if text.startswith("-") else _SEVERITIES.get(plain_words(text), text)


def _rows(path: Path, fields: Collection[str]) -> list[Row]:
    """A project's table of reports names its columns as `Report` names its fields."""
    aliases = {COLUMNS[field]: [field] for field in fields} if is_parquet(path) else None
    return read_sheet(path, [COLUMNS[field] for field in fields], aliases=aliases)


def is_report_sheet(path: Path) -> bool:
    """True also for a faulty one, so that reading it names the fault."""
    if not path.is_file() or path.suffix.lower() == ".json":
        return False
    for fields in (("detection", "severity"), CAPTIONS):
        try:
            _rows(path, fields)
        except MissingColumnsError:
            continue
        except RorError:
            # A table that does not open could be of any kind.
            return not is_parquet(path)
        return True
    return False


def read_reports(path: Path) -> list[Report]:
    """Off-list labels and severities are kept as written. A row that holds only a video is left out, with a notice."""
    reports: list[Report] = []
    lines: dict[str, int] = {}
    for row in _rows(path, COLUMNS):
        cells = {field: row.cell(column, field) for field, column in COLUMNS.items()}
        video_id = cells.pop("video_id")
        if not video_id:
            raise RorError(f"{path}, line {row.line}: every report needs a video. Fill in the `video` column.")
        if lines.setdefault(video_id, row.line) != row.line:
            raise RorError(
                f"{path}, line {row.line}: video {video_id!r} already has a report on line {lines[video_id]}. "
                "Keep one report for each video, and put other runs in files of their own."
            )
        if any(cells.values()):
            reports.append(_report(path, row, video_id, cells))
        else:
            notice(f"{path}, line {row.line}: video {video_id!r} has an empty report, which is left out.")
    return reports


def _report(path: Path, row: Row, video_id: str, cells: dict[str, str]) -> Report:
    values: dict[str, Any] = {field: cells[field] for field in CAPTIONS}
    for field, (allowed, rule) in _RULES.items():
        text = cells[field].casefold().replace("\N{MINUS SIGN}", "-")
        whole = _WHOLE.match(text)
        values[field] = number = int(whole[0]) if whole else _WORDS.get(field, {}).get(text)
        may_be_empty = text in _NOT_GIVEN and field != "detection"
        # Other teams write -1 for the onset of a clip without an incident.
        if field == "onset_frame" and number == -1:
            values[field] = None
        elif not may_be_empty and (number is None or number not in allowed):
            raise RorError(
                f"{path}, line {row.line}: `{COLUMNS[field]}` is {cells[field]!r}, but must be {rule}. "
                "Correct the cell."
            )
    return Report(video_id, severity=listed_severity(cells["severity"]), label=listed_label(cells["label"]), **values)


def respelt(reports: Sequence[Report], known: Collection[str]) -> list[Report]:
    """Give each report the id that another file uses for its video: `7.mp4`, `007` and `7.0`, if unambiguous."""
    own = {report.video_id for report in reports}
    ours, theirs = defaultdict(list), defaultdict(list)
    for video_id in own.difference(known):
        ours[bare_id(video_id).casefold()].append(video_id)
    for video_id in set(known) - own:
        theirs[bare_id(video_id).casefold()].append(video_id)
    names = {ids[0]: theirs[key][0] for key, ids in ours.items() if len(ids) == len(theirs[key]) == 1}
    return [replace(report, video_id=names.get(report.video_id, report.video_id)) for report in reports]


def write_reports(path: Path, reports: Iterable[Report]) -> None:
    write_sheet(path, list(COLUMNS.values()), map(astuple, reports))
