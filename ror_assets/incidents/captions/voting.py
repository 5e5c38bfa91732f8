"""Merges candidates' structured fields. Each field is voted on by those who agree with the fields already settled."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median_low
from typing import TypeVar

from rapidfuzz import fuzz, utils

from ror_assets.incidents.records import Report
from ror_assets.incidents.vocabulary import (
    ACCIDENT,
    COUNTS,
    EGO_CRASHES,
    HAZARD,
    LABELS,
    NO_CRASH,
    NO_INCIDENT,
    OTHERS_CRASHES,
    PERSON_HIT,
    SEVERITIES,
    UNKNOWN,
    labels_for,
)

Value = TypeVar("Value")


def _winner(votes: Iterable[object], allowed: Sequence[Value]) -> Value | None:
    """The allowed value with most votes; in a tie, the one listed first. None if none has a vote."""
    tally = Counter(votes)
    return max((value for value in allowed if tally[value]), key=tally.__getitem__, default=None)


def _centre(values: Iterable[int | None], default: int) -> int:
    """The lower median: always a value that a candidate gave, and one wild value cannot move it."""
    return median_low([value for value in values if value is not None] or [default])


def _ego(report: Report) -> int | None:
    if report.detection == ACCIDENT and report.severity in (*EGO_CRASHES, *OTHERS_CRASHES):
        return int(report.severity in EGO_CRASHES)
    return report.ego_involved


def _severity(agreeing: Sequence[Report], ego: int) -> str:
    # Where all said "accident" and none named a crash, the mildest wording claims least.
    mildest = SEVERITIES[1] if ego else SEVERITIES[4]
    return _winner((report.severity for report in agreeing), EGO_CRASHES if ego else OTHERS_CRASHES) or mildest


def _label(agreeing: Sequence[Report], detection: int, severity: str) -> str:
    labels = [report.label for report in agreeing]
    # A crash can involve a pedestrian on the road, but a label that names the crash says more.
    looser = labels_for(HAZARD, NO_CRASH) if detection == ACCIDENT else []
    return _winner(labels, labels_for(detection, severity)) or _winner(labels, looser) or UNKNOWN


def _counts(backers: Sequence[Report], detection: int, severity: str, label: str) -> dict[str, int]:
    if detection == NO_INCIDENT:
        return dict.fromkeys(COUNTS, 0)
    counts = {name: _centre((getattr(report, name) for report in backers), 0) for name in COUNTS}
    if party := LABELS[label].party:
        counts[party] = max(counts[party], 1)
    if severity == PERSON_HIT and not counts["pedestrians"] + counts["cyclists"]:
        counts[max(("pedestrians", "cyclists"), key=lambda name: sum(getattr(r, name) or 0 for r in backers))] = 1
    return counts


def backers_of(reports: Sequence[Report], detection: int, severity: str, label: str) -> list[Report]:
    """The candidates that agree with the vote: on detection, and as far as any do, on who crashed and on the label."""
    backers = [report for report in reports if report.detection == detection]
    if detection == ACCIDENT:
        backers = [report for report in backers if _ego(report) == (severity in EGO_CRASHES)] or backers
    return [report for report in backers if report.label == label] or backers


def most_central(texts: Sequence[str]) -> str:
    """The text most like the others. Empty ones do not count."""
    written = sorted(text for text in texts if text.strip())

    def likeness(text: str) -> float:
        return sum(fuzz.token_sort_ratio(text, other, processor=utils.default_process) for other in written)

    return max(written, key=lambda text: (round(likeness(text), 6), len(text)), default="")


def vote(reports: Sequence[Report]) -> Report:
    """One consistent, on-list report from one or more candidates, whatever their order."""
    detection = _winner((report.detection for report in reports), (ACCIDENT, HAZARD, NO_INCIDENT))
    assert detection is not None
    agreeing = [report for report in reports if report.detection == detection]
    ego = 0 if detection == NO_INCIDENT else _winner(map(_ego, agreeing), (1, 0)) or 0
    # Ego involvement is settled first, or its four severities would split its vote.
    severity = _severity(agreeing, ego) if detection == ACCIDENT else NO_CRASH
    label = _label(agreeing, detection, severity)
    backers = backers_of(reports, detection, severity, label)
    return Report(
        video_id=reports[0].video_id,
        onset_frame=max(_centre((report.onset_frame for report in agreeing), 1), 1),
        detection=detection,
        severity=severity,
        ego_involved=ego,
        label=label,
        caption_before=most_central([report.caption_before for report in backers])
        or most_central([report.caption_before for report in agreeing]),
        reason=most_central([report.reason for report in backers])
        or most_central([report.reason for report in agreeing]),
        **_counts(backers, detection, severity, label),
    )
