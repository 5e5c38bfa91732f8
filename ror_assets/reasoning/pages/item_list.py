"""The data behind the page's list of items, as its script reads it."""

import base64
import io
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from ror_assets.dataset.audit import Finding
from ror_assets.dataset.items import Item, by_video
from ror_assets.errors import RorError
from ror_assets.perception.records import Fact
from ror_assets.progress import notice, track
from ror_assets.reasoning.pages.significance import BLIND, JUDGED
from ror_assets.reasoning.records import Candidate, Verdict
from ror_assets.scoring.records import ItemScore
from ror_assets.video.records import Clip
from ror_assets.video.store import FrameStore

# On this ground the verdict's winner is the system that won the twin, and the answer is nobody's candidate.
_NO_CANDIDATE, _OPTION_TEXT = "twin_option_text", "the option's text"
_FRAMES_SHOWN = 4
# Thumbnails are most of the file, so they shrink once there are many videos.
_MANY_VIDEOS, _LARGE, _SMALL = 100, 320, 200


def item_entries(
    items: Sequence[Item],
    candidates: Sequence[Candidate],
    verdicts: Sequence[Verdict],
    scores: Sequence[ItemScore],
    findings: Sequence[Finding],
) -> list[dict[str, Any]]:
    # Where nothing was judged, `base` is a name like any other.
    baselines = ("base", BLIND) if verdicts else (BLIND,)
    # A test file may repeat an annotated item, so the subset is part of every key.
    offered: dict[tuple[str, str], list[Candidate]] = defaultdict(list)
    for candidate in sorted(candidates, key=lambda candidate: candidate.system in baselines):
        offered[candidate.subset, candidate.item_id].append(candidate)
    picked: dict[tuple[str, str], Verdict] = {(verdict.subset, verdict.item_id): verdict for verdict in verdicts}
    scored = {(score.system, score.subset, score.item_id): score.score for score in scores}
    flagged = defaultdict(list)
    for finding in findings:
        flagged[finding.item_id].append({"defect": finding.defect, "words": finding.words})
    known = {item.item_id: item for item in sorted(items, key=lambda item: bool(item.answer))}

    def answer(system: str, given: Candidate | Verdict) -> dict[str, Any]:
        score = scored.get((system, given.subset, given.item_id))
        return {"answer": given.answer, "score": score and round(score, 4), "sawVideo": given.saw_video}

    def entry(subset: str, item: Item) -> dict[str, Any]:
        verdict = picked.get((subset, item.item_id))
        cards = [
            answer(each.system, each)
            | {
                "system": each.system,
                "trace": each.trace,
                "finish": each.finish,
                "confidence": each.confidence,
                "baseline": each.system in baselines,
                "picked": verdict is not None and _is_submitted(each, verdict),
            }
            for each in offered.get((subset, item.item_id), ())
        ]
        return {
            "id": item.item_id,
            "subset": subset,
            "video": item.video_id,
            "task": item.task,
            "question": item.question,
            "gold": item.answer,
            "findings": flagged.get(item.item_id, []),
            "verdict": verdict
            and answer(JUDGED, verdict)
            | {
                "winner": _OPTION_TEXT if verdict.ground == _NO_CANDIDATE else verdict.winner,
                "expected": verdict.expected,
                "ground": verdict.ground,
                "edits": verdict.edits,
            },
            "candidates": cards,
        }

    entries = [entry(subset, known[item_id]) for subset, item_id in picked | offered if item_id in known]
    return sorted(entries, key=lambda entry: (entry["subset"], entry["video"], entry["task"], entry["id"]))


def _is_submitted(candidate: Candidate, verdict: Verdict) -> bool:
    return candidate.system == verdict.winner and verdict.ground != _NO_CANDIDATE


def fact_lists(facts: Sequence[Fact], videos: Collection[str]) -> list[dict[str, Any]]:
    """Each video's facts, in order of time."""
    return [
        {
            "video": video,
            "facts": [
                {"start": fact.start, "end": fact.end, "text": fact.text, "confidence": round(fact.confidence, 2)}
                for fact in sorted(own, key=lambda fact: (fact.start, -fact.end))
            ],
        }
        for video, own in by_video(facts).items()
        if video in videos
    ]


def filmstrips(clips: Mapping[str, Clip], store: FrameStore) -> list[dict[str, Any]]:
    """For each video, a few of the frames that the model saw, side by side in one JPEG."""
    size = _LARGE if len(clips) <= _MANY_VIDEOS else _SMALL
    strips = []
    for video, clip in track(clips.items(), "Thumbnails", len(clips)):
        try:
            frames = store.load(clip)
        except (RorError, OSError) as error:
            notice(f"The report shows no frames of {video}: {error}")
            continue
        shown = np.linspace(0, len(frames.times) - 1, min(_FRAMES_SHOWN, len(frames.times))).round().astype(int)
        strip = Image.fromarray(np.hstack([frames.images[place] for place in shown]))
        strip.thumbnail((size * len(shown), size))
        content = io.BytesIO()
        strip.save(content, "JPEG", quality=72, optimize=True)
        strips.append(
            {
                "video": video,
                "image": "data:image/jpeg;base64," + base64.b64encode(content.getvalue()).decode(),
                "aspect": round(strip.width / strip.height, 3),
                "times": [round(frames.times[place], 1) for place in shown],
                "seen": len(frames.times),
            }
        )
    return strips
