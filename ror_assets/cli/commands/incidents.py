import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ror_assets.cli.output import JsonFlag, ProjectOption, print_json, print_table, stdout
from ror_assets.errors import RorError, some
from ror_assets.perception.records import PartyKind
from ror_assets.progress import notice

if TYPE_CHECKING:
    from ror_assets.incidents.log.records import Region
    from ror_assets.incidents.log.reporting import EventRow
    from ror_assets.incidents.log.watching import Gap

_MOST_SHOWN = 30
_MOST_COUNTED = 8
_MOST_GAPS = 3


def _filter(about: str, **more: Any) -> Any:
    return typer.Option(help=about, rich_help_panel="Filters", **more)


def _export(about: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=about, rich_help_panel="Exports", **more)


def incidents(
    project: ProjectOption = Path(),
    search: Annotated[str, _filter("Events with all these words.", metavar="WORDS")] = "",
    status: Annotated[
        Literal["new", "confirmed", "dismissed", "signed-off", "signed off"] | None,
        _filter("new, confirmed, dismissed or signed-off.", metavar="NAME"),
    ] = None,
    kind: Annotated[Literal["accident", "hazard"] | None, _filter("Accidents, or hazards.")] = None,
    situation: Annotated[str | None, _filter("Such as `near miss` or `wrong way`.", metavar="NAME")] = None,
    light: Annotated[Literal["day", "night"] | None, _filter("By day, or at night.")] = None,
    hours: Annotated[
        str | None, _filter("On the camera's clock: 22-5 is 22:00 to 05:59.", metavar="FIRST-LAST")
    ] = None,
    party: Annotated[PartyKind | None, _filter("A road user that took part, such as cyclist.", metavar="KIND")] = None,
    camera: Annotated[str | None, _filter("A `camera_id`.", metavar="ID")] = None,
    since: Annotated[datetime | None, _filter("The first day.", formats=["%Y-%m-%d"], metavar="YYYY-MM-DD")] = None,
    until: Annotated[datetime | None, _filter("The last day.", formats=["%Y-%m-%d"], metavar="YYYY-MM-DD")] = None,
    export: Annotated[str | None, _export("Write this event's hand-over pack.", metavar="ID")] = None,
    out: Annotated[Path | None, _export("The pack: a new folder, or a .zip file.", metavar="PATH")] = None,
    blur: Annotated[bool, _export("Blur people and number plates in the pack.")] = True,
    with_note: Annotated[bool, _export("Put the internal note into the pack.", "--with-note")] = False,
    region: Annotated[
        list[str] | None, _export("Also blur this, in fractions of the frame. Repeatable.", metavar="L,T,R,B")
    ] = None,
    csv: Annotated[Path | None, _export("Write the chosen events for a spreadsheet.", metavar="FILE")] = None,
    annotations: Annotated[
        Path | None, _export("Write those that are signed off as annotated videos.", metavar="DIR")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List and count the incident log's events, or export them."""
    from ror_assets.incidents.log.query import Filters, camera_ids, counts, find
    from ror_assets.incidents.log.reporting import event_row
    from ror_assets.incidents.log.store import IncidentLog
    from ror_assets.incidents.log.watching import gaps_within

    if (export is None) != (out is None) or (export is None and (region or with_note or not blur)):
        raise RorError("A pack needs both --export ID and --out PATH. For a list of events, use --csv FILE.")
    if export is not None and (csv or annotations):
        raise RorError("--export writes one event's pack. Give --csv and --annotations a command of their own.")
    if since and until and since > until:
        raise RorError(f"--since {since:%F} is after --until {until:%F}. Give the first day to --since.")
    if csv and csv.exists():
        raise RorError(f"{csv} exists, and an export overwrites nothing. Move it, or give --csv another path.")
    if export is not None and out is not None:
        _hand_over(project, export.strip(), out, blur, [_region(text) for text in region or ()], with_note, as_json)
        return

    log = IncidentLog(project.resolve())
    filters = Filters(
        search,
        "signed off" if status == "signed-off" else status,
        kind,
        situation and _situation(situation),
        party,
        camera,
        since.date() if since else None,
        until.date() if until else None,
        light,
        *(_hours(hours) if hours else (None, None)),
    )
    with log.open() as transaction:
        entries, counted = find(transaction, filters), counts(transaction, filters)
        gaps = gaps_within(transaction, camera, filters.since, filters.until)
        if camera and not entries and camera not in (known := camera_ids(transaction)):
            notice(f"The log knows no camera {camera!r}. It has: {some(known, _MOST_COUNTED) or 'none'}.")
    rows = [event_row(entry) for entry in entries]
    exported: dict[str, Any] = {}
    if annotations:
        from ror_assets.incidents.log.annotations import export_annotations

        exported["annotations"] = export_annotations(log, entries, annotations)
    # Last, as it would be in the way of a second try at the annotations.
    if csv:
        exported["csv"] = _write_csv(csv, rows)

    if as_json:
        print_json({"events": rows, "counts": counted, "gaps": gaps, **exported})
    elif not exported:
        _show(rows, counted)
    if gaps and not as_json:
        notice(f"Not watched: {some([_span(gap) for gap in gaps], _MOST_GAPS)}.")
    if csv and not as_json:
        stdout.print(f"Wrote {csv}. Events: {len(rows)}.", soft_wrap=True)
    if annotations and not as_json:
        made = exported["annotations"]
        stdout.print(f"Wrote {annotations}. Clips: {made['videos']}. Questions: {made['questions']}.", soft_wrap=True)


def _span(gap: "Gap") -> str:
    return f"{gap.camera_id} from {gap.start:%F %T} to " + (f"{gap.end:%F %T}" if gap.end else "now")


def _situation(text: str) -> str:
    from ror_assets.incidents.events.words import HAZARD, heading
    from ror_assets.perception.rules import situations

    names = {
        re.sub(r"\W|_", "", one).lower(): name for name in (*situations(), HAZARD) for one in (heading(name), name)
    }
    if found := names.get(re.sub(r"\W|_", "", text).lower()):
        return found
    raise RorError(f"--situation {text!r} is none that the rules know. Give one of: {', '.join(situations())}.")


def _hours(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"\s*([01]?\d|2[0-3])\s*(?:-\s*([01]?\d|2[0-3])\s*)?", text)
    if not parts:
        raise RorError(
            f"--hours {text!r} is no range of hours. Give the first and the last, from 0 to 23, such as 22-5."
        )
    return int(parts[1]), int(parts[2] or parts[1])


def _write_csv(path: Path, rows: Sequence["EventRow"]) -> Path:
    from ror_assets.dataset.sheets import write_export
    from ror_assets.incidents.log.reporting import EVENT_COLUMNS

    write_export(path, EVENT_COLUMNS, (list(vars(row).values()) for row in rows))
    return path


def _region(text: str) -> "Region":
    from ror_assets.incidents.log.records import Region

    try:
        left, top, right, bottom = map(float, text.split(","))
        return Region(left=left, top=top, right=right, bottom=bottom)
    except ValueError as error:
        raise RorError(
            f"--region {text!r} is no rectangle. Give its left, top, right and bottom as fractions of the frame from "
            "0 to 1, such as 0.1,0.5,0.3,0.7."
        ) from error


def _hand_over(
    project: Path, event_id: str, out: Path, blur: bool, regions: Sequence["Region"], with_note: bool, as_json: bool
) -> None:
    from ror_assets.incidents.desk.pack.bundle import CAN_MISS
    from ror_assets.incidents.desk.pack.clip import project_spotter
    from ror_assets.incidents.desk.pack.export import export_pack
    from ror_assets.incidents.log.store import IncidentLog
    from ror_assets.project.config import load_project

    spotter = project_spotter(load_project(project)) if blur else None
    hashes = export_pack(IncidentLog(project.resolve()), event_id, out, spotter, regions, with_note)
    if as_json:
        print_json({"event_id": event_id, "pack": out.absolute(), "blurred": blur, **hashes})
    else:
        stdout.print(f"Wrote {out}", soft_wrap=True)
    notice(f"{CAN_MISS} Cover more with --region, or in `ror desk`." if blur else "People and plates are not blurred.")


def _show(rows: Sequence["EventRow"], counted: dict[str, dict[str, int]]) -> None:
    if not rows:
        stdout.print("No event matches.")
        return
    print_table(("Event", "Status", "What", "Likely", "Camera", "When"), map(_cells, rows[:_MOST_SHOWN]))
    more = f" The first {_MOST_SHOWN} are shown; --csv and --json give all." if len(rows) > _MOST_SHOWN else ""
    stdout.print(f"Events: {len(rows):,}.{more}")
    for column, numbers in counted.items():
        if column == "label":
            continue
        pairs = [f"{value or 'not known'} ({number:,})" for value, number in numbers.items()]
        shown = some(pairs[::-1] if column == "day" else pairs, _MOST_COUNTED)
        stdout.print(f"By {column.removesuffix('_id')}: {shown}")


def _cells(row: "EventRow") -> tuple[str, ...]:
    when = (row.occurred_at or "")[:19].replace("T", " ") or f"not known: {row.video} at {row.contact_seconds:.1f} s"
    return row.event_id, row.status, f"{row.title}. {row.text}", f"{row.confidence:.0%}", row.camera_id, when
