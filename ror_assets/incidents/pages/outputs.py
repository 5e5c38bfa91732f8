"""Writes the incident job's files from the log, with people's corrections."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ror_assets.dataset.sheets import write_export, write_sheet
from ror_assets.files import write_text
from ror_assets.incidents.captions.export import write_spreadsheet
from ror_assets.incidents.captions.sheet import write_reports
from ror_assets.incidents.log.footage import excerpt_of, source_of
from ror_assets.incidents.log.hand_edits import write_output, writing_lock
from ror_assets.incidents.log.records import Entry
from ror_assets.incidents.log.reporting import EVENT_COLUMNS, checked_result, event_row
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.pages.card import Card
from ror_assets.incidents.pages.page import EVENTS_SPREADSHEET, SPREADSHEET, render_page
from ror_assets.video.records import Unreadable

OUTPUTS = ("index.html", "reports.csv", "events.csv", SPREADSHEET, EVENTS_SPREADSHEET)


def write_outputs(log: IncidentLog) -> None:
    """`reports.csv`, `events.csv`, their copies for spreadsheets and `index.html`."""
    with writing_lock(log):
        with log.open() as transaction:
            recordings = [recording for recording in transaction.recordings() if recording.listed]
            entries = sorted(transaction.entries(), key=lambda entry: entry.details.contact)
            unreadable = [Unreadable(**clip) for clip in transaction.note("unreadable", [])]
            names = [recording.video.video_id for recording in recordings]
            traces = [(transaction.workings(name), transaction.moments(name)) for name in names]
        entries_of: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            entries_of[entry.video_digest].append(entry)
        results = [checked_result(log, recording, entries_of[recording.video.digest]) for recording in recordings]

        reports = [result.report for result in results if result.report]
        problems = {clip.video_id: clip.problem for clip in unreadable}
        places = {recording.video.video_id: place for place, recording in enumerate(recordings)}
        rows = _rows(sorted(entries, key=lambda entry: (places.get(entry.video_id, len(places)), entry.video_id)))
        write_output(log, "reports.csv", lambda path: write_reports(path, reports))
        write_output(log, "events.csv", lambda path: write_sheet(path, EVENT_COLUMNS, rows))
        write_output(log, SPREADSHEET, lambda path: write_spreadsheet(path, results, problems))
        write_output(log, EVENTS_SPREADSHEET, lambda path: write_export(path, EVENT_COLUMNS, rows))

        cards = []
        for recording, result, (workings, moments) in zip(recordings, results, traces, strict=True):
            video, theirs = source_of(log, recording), entries_of[recording.video.digest]
            kept = {one.event_id: found for one in theirs if (found := excerpt_of(log, recording.video, one.details))}
            card = Card(result, video or recording.video, workings, theirs, moments, kept, is_gone=video is None)
            cards.append(
                replace(card, plays_in_browsers=recording.plays_in_browsers, is_corrected=result != recording.result)
            )
        text = render_page(log.root, cards, unreadable, log)
        write_output(log, "index.html", lambda path: write_text(path, text), check_unknown=False)


def _rows(entries: Sequence[Entry]) -> list[list[object]]:
    return [list(vars(event_row(entry)).values()) for entry in entries]
