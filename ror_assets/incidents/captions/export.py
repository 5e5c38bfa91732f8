"""The reports for people: gravest first, with their agreement, and safe to open in a spreadsheet."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple
from pathlib import Path

from ror_assets.dataset.sheets import write_export
from ror_assets.incidents.captions.sheet import COLUMNS
from ror_assets.incidents.records import IncidentReport
from ror_assets.incidents.vocabulary import DETECTIONS, gravity


def gravest_first(results: Iterable[IncidentReport]) -> list[IncidentReport]:
    """Among equals, the surest first. Clips with no report come last."""
    return sorted(results, key=lambda result: (gravity(result.report) if result.report else (2,), -result.agreement))


def write_spreadsheet(
    path: Path, results: Iterable[IncidentReport], unreadable: Mapping[str, str] | None = None
) -> None:
    """`unreadable` gives the problem of each clip that could not be opened, by its id."""
    video, *fields = COLUMNS.values()
    blank = [""] * len(fields)
    rows: list[list[object]] = []
    for result in gravest_first(results):
        if report := result.report:
            # Numbers go as numbers: as text, -1 would be escaped like a formula.
            agreement = [f"{result.agreement:.2f}", str(result.votes), str(result.candidates)]
            rows.append([result.video_id, DETECTIONS[report.detection], *astuple(report)[1:], *agreement, ""])
        else:
            rows.append([result.video_id, "failed", *blank, "", "", str(result.candidates), result.failure or ""])
    rows += [[video_id, "unreadable", *blank, "", "", "", why] for video_id, why in (unreadable or {}).items()]
    write_export(path, [video, "Outcome", *fields, "Agreement", "Detection votes", "Candidates", "Problem"], rows)
