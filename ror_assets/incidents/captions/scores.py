"""Reports against references: caption metrics, accuracy per field and onset error."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from statistics import fmean, median
from typing import Any

from ror_assets.errors import RorError
from ror_assets.incidents.captions.sheet import CAPTIONS, COLUMNS, respelt
from ror_assets.incidents.records import Report
from ror_assets.incidents.vocabulary import ACCIDENT, COUNTS, HAZARD, NO_INCIDENT
from ror_assets.scoring.captions import MAX_CAPTION_WORDS, CaptionScores, mean_of, score_captions

_CLOSED = ("detection", "severity", "ego_involved", "label", *COUNTS)

Matched = Sequence[tuple[Report, Report | None]]
"""Each reference, and its report if there is one."""


def score_reports(
    references: Sequence[Report], reports: Sequence[Report], skip_missing: bool = False
) -> dict[str, Any]:
    """JSON-ready. Unless it is skipped, a video with no report is wrong in every field, and has empty captions."""
    if not references:
        raise RorError("The references hold no reports. Give a file with at least one row.")
    by_video = {report.video_id: report for report in respelt(reports, {gold.video_id for gold in references})}
    matched = [(gold, by_video.pop(gold.video_id, None)) for gold in references]
    missing = [gold.video_id for gold, report in matched if report is None]
    if reports and len(missing) == len(references):
        raise RorError(
            f"No report names a video of the references: they have {references[0].video_id!r}, the reports "
            f"{reports[0].video_id!r}. Use the same names in both `video` columns."
        )
    if skip_missing:
        matched = [(gold, report) for gold, report in matched if report]
    if not matched:
        raise RorError("There is no report to score. Give a file with at least one row.")
    captions, notes = _caption_scores(matched)
    if missing:
        fate = "are left out" if skip_missing else "count as wrong"
        notes.append(f"{len(missing)} of the videos, such as {missing[0]!r}, have no report and {fate}.")
    if by_video:
        notes.append(f"{len(by_video)} of the reports, such as {next(iter(by_video))!r}, have no reference.")
    for field in CAPTIONS:
        if blank := sum(not getattr(gold, field) for gold, _ in matched):
            notes.append(f"{blank} of the references have no `{COLUMNS[field]}`, which lowers its scores.")
    if len(matched) == 1:
        notes.append("CIDEr-D is always 0 on one video, as its weights come from the corpus.")
    means = {
        metric.name: mean_of([getattr(scores, metric.name) for scores in captions.values()])
        for metric in fields(CaptionScores)
    }
    return {
        "videos": len(matched),
        "missing": len(missing),
        **means,
        "final_score": mean_of(list(means.values())),
        **{column: asdict(scores) for column, scores in captions.items()},
        "accuracy": {COLUMNS[field]: _accuracy(matched, field) for field in _CLOSED},
        "incidents": _alarms(matched, HAZARD),
        "accidents": _alarms(matched, ACCIDENT),
        "onset_error": _onset_error(matched),
        "notes": notes,
    }


def _caption_scores(matched: Matched) -> tuple[dict[str, CaptionScores], list[str]]:
    corpora: dict[str, list[tuple[str, str]]] = {}
    for field in CAPTIONS:
        for gold, report in matched:
            pair = (getattr(report, field) if report else "", getattr(gold, field))
            if (words := max(len(text.split()) for text in pair)) > MAX_CAPTION_WORDS:
                raise RorError(
                    f"Video {gold.video_id!r}: `{COLUMNS[field]}` has {words} words, and at most "
                    f"{MAX_CAPTION_WORDS} can be scored. Shorten it."
                )
            corpora.setdefault(COLUMNS[field], []).append(pair)
    return score_captions(corpora)


def _accuracy(matched: Matched, field: str) -> float | None:
    """Over the references that give the field."""
    right = [
        report is not None and getattr(report, field) == getattr(gold, field)
        for gold, report in matched
        if getattr(gold, field) not in (None, "")
    ]
    return fmean(right) if right else None


def _alarms(matched: Matched, least: int) -> dict[str, int]:
    """Misses and false alarms, where a detection of `least` or graver is an alarm."""
    cases = [(gold.detection >= least, report is not None and report.detection >= least) for gold, report in matched]
    return {
        "in_references": sum(real for real, _ in cases),
        "misses": cases.count((True, False)),
        "false_alarms": cases.count((False, True)),
    }


def _onset_error(matched: Matched) -> dict[str, float | None]:
    """Over the videos where both find an incident: elsewhere the frame is a placeholder."""
    errors = [
        abs(report.onset_frame - gold.onset_frame)
        for gold, report in matched
        if report and NO_INCIDENT not in (gold.detection, report.detection)
        if report.onset_frame is not None and gold.onset_frame is not None
    ]
    return {
        "videos": len(errors),
        "mean_frames": fmean(errors) if errors else None,
        "median_frames": float(median(errors)) if errors else None,
    }
