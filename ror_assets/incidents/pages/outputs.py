"""Writes the incident job's files from the log, with people's corrections."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ror_assets.dataset.sheets import write_export
from ror_assets.files import write_text
from ror_assets.incidents.captions.export import write_spreadsheet
from ror_assets.incidents.captions.sheet import write_reports
from ror_assets.incidents.log.backups import back_up
from ror_assets.incidents.log.footage import excerpt_of, source_of
from ror_assets.incidents.log.hand_edits import write_output, writing_lock
from ror_assets.incidents.log.records import Entry, Recording
from ror_assets.incidents.log.reporting import EVENT_COLUMNS, checked_result, event_row
from ror_assets.incidents.log.store import IncidentLog, Transaction
from ror_assets.incidents.pages.card import Card
from ror_assets.incidents.pages.page import render_page
from ror_assets.incidents.records import IncidentReport
from ror_assets.project.config import load_project
from ror_assets.project.layout import CONFIG_FILE, WHOLE_COPIES
from ror_assets.video.records import Unreadable

SPREADSHEET = "out/reports.spreadsheet.csv"
OUTPUTS = ("index.html", "reports.csv", "events.csv", SPREADSHEET)


@dataclass(frozen=True)
class _Contents:
    recordings: Sequence[Recording]
    entries: dict[str, list[Entry]]
    """By their recording's hash, in order of time."""
    unreadable: Sequence[Unreadable]


def write_sheets(log: IncidentLog) -> None:
    """`events.csv`, `reports.csv` and its copy for spreadsheets. No picture is made."""
    with writing_lock(log):
        with log.open() as transaction:
            contents = _read(transaction)
        _write_sheets(log, contents)


def write_outputs(log: IncidentLog) -> None:
    """The sheets and `index.html`."""
    with writing_lock(log):
        with log.open() as transaction:
            contents = _read(transaction)
            names = [recording.video.video_id for recording in contents.recordings]
            traces = [(transaction.workings(name), transaction.moments(name)) for name in names]
        results, cards = _write_sheets(log, contents), []
        for recording, result, (workings, moments) in zip(contents.recordings, results, traces, strict=True):
            theirs = contents.entries[recording.video.digest]
            kept = {one.event_id: found for one in theirs if (found := excerpt_of(log, recording.video, one.details))}
            cards.append(Card(recording, result, source_of(log, recording), workings, theirs, moments, kept))
        text = render_page(log, cards, contents.unreadable, _blurs_page(log))
        write_output(log, "index.html", lambda path: write_text(path, text), check_unknown=False)
        shutil.rmtree(log.root / WHOLE_COPIES, ignore_errors=True)


def _blurs_page(log: IncidentLog) -> bool:
    return not (log.root / CONFIG_FILE).exists() or load_project(log.root).recipe.incidents.log.blur_page


def _read(transaction: Transaction) -> _Contents:
    entries: dict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(transaction.entries(), key=lambda entry: entry.details.contact):
        entries[entry.video_digest].append(entry)
    unreadable = [Unreadable(**clip) for clip in transaction.note("unreadable", [])]
    return _Contents([recording for recording in transaction.recordings() if recording.listed], entries, unreadable)


def _write_sheets(log: IncidentLog, contents: _Contents) -> list[IncidentReport]:
    """Gives each recording's report."""
    back_up(log)
    results = [checked_result(log, one, contents.entries[one.video.digest]) for one in contents.recordings]
    reports = [result.report for result in results if result.report]
    problems = {clip.video_id: clip.problem for clip in contents.unreadable}
    places = {recording.video.video_id: place for place, recording in enumerate(contents.recordings)}
    entries = [entry for some in contents.entries.values() for entry in some]
    entries.sort(key=lambda entry: (places.get(entry.video_id, len(places)), entry.video_id))
    rows = [list(vars(event_row(entry)).values()) for entry in entries]
    write_output(log, "reports.csv", lambda path: write_reports(path, reports))
    # Programs read it too, and would take a byte-order mark for part of the first column's name.
    write_output(log, "events.csv", lambda path: write_export(path, EVENT_COLUMNS, rows, mark=False))
    write_output(log, SPREADSHEET, lambda path: write_spreadsheet(path, results, problems))
    return results
