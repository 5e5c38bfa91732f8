"""Found accidents against labelled crashes: misses, false alarms, and the time, place and parties of those found."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import mannwhitneyu

from ror_assets.errors import RorError
from ror_assets.incidents.captions.sheet import read_reports
from ror_assets.incidents.events.labels import Crash, Labelled, read_accidents, read_labels
from ror_assets.perception.records import CrashRisk
from ror_assets.tables import read_records
from ror_assets.video.names import bare_id

_ON_TIME, _SAME_CRASH = 1.0, 10.0
_IN_PLACE = 0.15
_NOTABLE = frozenset({"bus", "lorry", "motorcycle", "cyclist", "pedestrian"})

Found = Mapping[str, Sequence[Crash]]


@dataclass(frozen=True)
class Share:
    count: int
    of: int

    @classmethod
    def among(cls, cases: Iterable[bool]) -> "Share":
        cases = list(cases)
        return cls(sum(cases), len(cases))


@dataclass(frozen=True)
class EventScores:
    found: Share
    """Crashes with an accident within 10 s, or anywhere in the clip if the label has no time."""
    found_within_1_s: Share
    in_place: Share
    """Of those found, within 0.15 of the frame."""
    parties_named: Share
    """Of the buses, lorries, two-wheelers and pedestrians that took part in any crash."""
    reports_with_wrong_party: Share
    ego_right: Share
    type_given: Share
    """Of those found whose label has a type of collision."""
    type_right: Share
    """Of those given."""
    calm_clips_flagged: Share
    false_alarms: int
    """Accidents in calm clips."""
    false_alarms_per_hour: float | None
    extra_accidents: int
    """Those in clips with a crash that match none."""
    auc: float | None


def score_events(labels: Sequence[Labelled], found: Found, risks: Mapping[str, float] | None = None) -> EventScores:
    """`found` and `risks` go by the labels' names. Without a risk, a clip's is that of its surest accident."""
    pairs = [pair for clip in labels for pair in _paired(clip.crashes, found.get(clip.video, ()))]
    hits = [(crash, event) for crash, event in pairs if event]
    types = [(crash.collision_type, event.collision_type) for crash, event in hits if crash.collision_type]
    calm = [clip for clip in labels if not clip.crashes]
    alarms = sum(len(found.get(clip.video, ())) for clip in calm)
    hours = sum(clip.seconds or math.nan for clip in calm) / 3600

    def risk(clip: Labelled) -> float:
        return (risks or {}).get(clip.video, max((one.confidence for one in found.get(clip.video, ())), default=0))

    return EventScores(
        found=Share(len(hits), len(pairs)),
        found_within_1_s=Share.among(
            bool(event and _seconds_apart(crash, event) <= _ON_TIME)
            for crash, event in pairs
            if crash.contact is not None
        ),
        in_place=Share.among(_apart(crash, event) <= _IN_PLACE for crash, event in hits if crash.x is not None),
        parties_named=Share.among(kind in _notable(event) for crash, event in pairs for kind in _notable(crash)),
        reports_with_wrong_party=Share.among(
            bool(_notable(event) - _notable(crash)) for crash, event in hits if crash.parties
        ),
        ego_right=Share.among(bool(event.ego) == crash.ego for crash, event in hits if crash.ego is not None),
        type_given=Share.among(bool(given) for _, given in types),
        type_right=Share.among(given == true for true, given in types if given),
        calm_clips_flagged=Share.among(bool(found.get(clip.video)) for clip in calm),
        false_alarms=alarms,
        false_alarms_per_hour=alarms / hours if hours > 0 else None,
        extra_accidents=sum(len(found.get(clip.video, ())) for clip in labels) - alarms - len(hits),
        auc=auc([risk(clip) for clip in labels if clip.crashes], list(map(risk, calm))),
    )


def auc(crashes: Sequence[float], calm: Sequence[float]) -> float | None:
    """The chance that a clip with a crash has the higher risk."""
    return float(mannwhitneyu(crashes, calm).statistic) / len(crashes) / len(calm) if crashes and calm else None


def _notable(crash: Crash | None) -> frozenset[str]:
    return _NOTABLE & ((crash and crash.parties) or frozenset())


def _seconds_apart(one: Crash, other: Crash) -> float:
    return _SAME_CRASH if one.contact is None or other.contact is None else abs(one.contact - other.contact)


def _apart(one: Crash, other: Crash) -> float:
    if one.x is None or one.y is None or other.x is None or other.y is None:
        return math.inf
    return math.dist((one.x, one.y), (other.x, other.y))


def _paired(crashes: Sequence[Crash], events: Sequence[Crash]) -> list[tuple[Crash, Crash | None]]:
    """Each crash with the accident nearest in time. No accident counts twice."""
    apart = np.array([[_seconds_apart(crash, event) for event in events] for crash in crashes])
    apart = apart.reshape(len(crashes), len(events))
    rows, columns = linear_sum_assignment(np.where(apart <= _SAME_CRASH, apart, 1e6))
    partners = {
        row: events[column] for row, column in zip(rows, columns, strict=True) if apart[row, column] <= _SAME_CRASH
    }
    return [(crash, partners.get(row)) for row, crash in enumerate(crashes)]


def score_event_file(labels_file: Path, events_file: Path, skip_missing: bool = False) -> dict[str, Any]:
    """JSON-ready. The run's other files, where they lie beside `events_file`, say which clips it examined."""
    labels, accidents = read_labels(labels_file), read_accidents(events_file)
    reports, table = events_file.with_name("reports.csv"), events_file.parent / "tables" / "crash_risk.parquet"
    examined = {report.video_id for report in read_reports(reports)} if reports.exists() else set()
    risks = {row.video_id: row.risk for row in read_records(table, CrashRisk)} if table.exists() else {}
    names = _label_names(examined | set(accidents), [clip.video for clip in labels])
    if not names and (examined or accidents):
        raise RorError(
            f"{events_file} and {labels_file} name no video alike: one has {min(examined | set(accidents))!r}, "
            f"the other {labels[0].video!r}. Use the same names in both `video` columns."
        )
    known = set(names.values())
    missing = [clip.video for clip in labels if clip.video not in known] if examined else []
    scores = score_events(
        [clip for clip in labels if not skip_missing or not examined or clip.video in known],
        {label: accidents.get(name, []) for name, label in names.items()},
        {label: risks[name] for name, label in names.items() if name in risks},
    )
    notes = []
    if missing:
        fate = "are left out" if skip_missing else "count as having no accident. --allow-missing leaves them out"
        notes.append(f"{len(missing)} of the labelled videos, such as {missing[0]!r}, were not examined, and {fate}.")
    if unlabelled := sorted((examined | set(accidents)) - set(names)):
        notes.append(f"{len(unlabelled)} of the videos, such as {unlabelled[0]!r}, match no label, or several.")
    return {
        "videos": len(labels) - len(missing) * skip_missing,
        "missing": len(missing),
        **asdict(scores),
        "notes": notes,
    }


def _label_names(ours: Collection[str], theirs: Collection[str]) -> dict[str, str]:
    """The label's name for each of our ids. One may have folders or a suffix that the other lacks."""

    def parts(name: str) -> tuple[str, ...]:
        path = PurePosixPath(name.replace("\\", "/").casefold())
        return (*path.parent.parts, bare_id(path.name))

    by_stem = defaultdict(list)
    for name in theirs:
        by_stem[parts(name)[-1]].append(name)
    claims = defaultdict(list)
    for name in ours:
        own = parts(name)
        if own[-1].isdecimal() and not by_stem[own[-1]]:
            # A spreadsheet saves the id 00011 as 11.
            own = (*own[:-1], own[-1].lstrip("0") or "0")
        fits = [
            one for one in by_stem[own[-1]] if all(a == b for a, b in zip(own[::-1], parts(one)[::-1], strict=False))
        ]
        fits = [one for one in fits if parts(one) == own] or fits
        if len(fits) == 1:
            claims[fits[0]].append(name)
    return {names[0]: label for label, names in claims.items() if len(names) == 1}
