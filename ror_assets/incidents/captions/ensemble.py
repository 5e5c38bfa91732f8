"""Merges each clip's candidate reports: the fields by a vote, the captions by a text model."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import seed_for
from ror_assets.incidents.captions.asking import Failure, ask_text, one_line, prompt, request, sentences
from ror_assets.incidents.captions.sheet import CAPTIONS, read_reports, respelt
from ror_assets.incidents.captions.voting import backers_of, vote
from ror_assets.incidents.records import CandidateReport, IncidentReport, Report
from ror_assets.incidents.vocabulary import ACCIDENT, LABELS, SEVERITIES
from ror_assets.progress import track
from ror_assets.project.settings.incidents import EnsembleSettings
from ror_assets.vlm.interface import Model

_MOST_DRAFTS = 12
_DRAFT_BYTES = 500
_LEAST_GROUNDED = 0.7
_CRASH = re.compile(r"\b(?:crash|collid|collision|accident|hits?\b|struck|strik)", re.IGNORECASE)


@dataclass(frozen=True)
class _Merge:
    report: Report
    field: str
    drafts: tuple[str, ...]


def read_candidates(paths: Sequence[Path]) -> list[CandidateReport]:
    """Each file's reports as candidates."""
    candidates: list[CandidateReport] = []
    for index, path in enumerate(paths):
        reports = read_reports(path)
        if any(path.samefile(earlier) for earlier in paths[:index]):
            raise RorError(f"{path} is given twice, so it would vote twice. Give each file once.")
        if not reports:
            raise RorError(f"{path} holds no reports. Leave it out, or give a file with at least one row.")
        known = {candidate.video_id for candidate in candidates}
        candidates += [CandidateReport(report.video_id, str(path), report) for report in respelt(reports, known)]
    return candidates


def merge_reports(
    model: Model | None, candidates: Sequence[CandidateReport], settings: EnsembleSettings, seed: int = 0
) -> list[IncidentReport]:
    """One result for each video and onset. Without a model, or with `rewrite` off, each caption is one candidate's."""
    clips: dict[tuple[str, int], list[CandidateReport]] = defaultdict(list)
    for candidate in candidates:
        clips[candidate.video_id, candidate.incident].append(candidate)
    merged = {key: replace(_voted(clip), incident=key[1]) for key, clip in clips.items()}
    if model is None or not settings.rewrite:
        return list(merged.values())

    merges = [(key, merge) for key, result in merged.items() for merge in _merges(result.report, clips[key])]
    texts = [prompt("merge", drafts=merge.drafts, before=merge.field == "caption_before") for _, merge in merges]
    requests = [request(model, settings, text, seed_for(seed, text)) for text in texts]
    replies = track(ask_text(model.generate, requests), "Merging captions", len(requests))
    for (key, merge), reply in zip(merges, replies, strict=True):
        caption, result = sentences(reply), merged[key]
        if result.report and not isinstance(caption, Failure) and _keeps_to(caption, merge):
            report = replace(result.report, **{merge.field: caption})  # type: ignore[arg-type]
            merged[key] = replace(result, report=report, rewritten=True)
    return list(merged.values())


def _voted(clip: Sequence[CandidateReport]) -> IncidentReport:
    reports = [candidate.report for candidate in clip if candidate.report]
    if not reports:
        reasons = dict.fromkeys(candidate.failure or "no report" for candidate in clip)
        return IncidentReport(clip[0].video_id, None, len(clip), failure="; ".join(reasons))
    won = vote(reports)
    same = [report for report in reports if report.detection == won.detection]
    agreed = sum((report.severity, report.label) == (won.severity, won.label) for report in same)
    return IncidentReport(won.video_id, won, len(clip), len(same), agreed / len(clip))


def _merges(won: Report | None, clip: Sequence[CandidateReport]) -> list[_Merge]:
    """The captions on which the vote's backers differ, each with its drafts, commonest first."""
    if won is None:
        return []
    reports = [candidate.report for candidate in clip if candidate.report]
    backers = backers_of(reports, won.detection, won.severity, won.label)
    merges = []
    for field in CAPTIONS:
        drafts = Counter(sorted(filter(None, (one_line(getattr(report, field), _DRAFT_BYTES) for report in backers))))
        if len(drafts) > 1:
            merges.append(_Merge(won, field, tuple(draft for draft, _ in drafts.most_common(_MOST_DRAFTS))))
    return merges


def _stems(text: str) -> list[str]:
    return [word[:5] for word in re.findall(r"\w{4,}", text.lower())]


def _keeps_to(caption: str, merge: _Merge) -> bool:
    """Small models chat, or invent. A merge must be made of its drafts' words, and may not bring in a crash."""
    drafts = " ".join(merge.drafts)
    if merge.report.detection != ACCIDENT and _CRASH.search(caption) and not _CRASH.search(drafts):
        return False
    known, stems = set(_stems(drafts)), _stems(caption)
    return bool(stems) and sum(stem in known for stem in stems) >= _LEAST_GROUNDED * len(stems)


def off_list(candidates: Sequence[CandidateReport]) -> dict[str, dict[str, int]]:
    """How often each off-list value occurs, under `labels` and `severities`. None of them gets a vote."""
    reports = [candidate.report for candidate in candidates if candidate.report]
    unlisted = {
        "labels": [report.label for report in reports if report.label not in LABELS],
        "severities": [report.severity for report in reports if report.severity not in SEVERITIES],
    }
    return {kind: dict(Counter(filter(None, values)).most_common()) for kind, values in unlisted.items()}
