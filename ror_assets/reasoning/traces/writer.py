"""Rewrites each item's trace, a clip at a time, and tries again where the validator objects."""

from collections.abc import Iterable, Mapping, Sequence

from ror_assets.dataset.items import Item, by_video
from ror_assets.perception.records import Fact
from ror_assets.progress import track
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.traces import TraceSettings
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.reader import ModelReader
from ror_assets.reasoning.traces import assembled, whole
from ror_assets.reasoning.traces.attempt import Attempt
from ror_assets.reasoning.traces.records import Trace
from ror_assets.reasoning.traces.truth import Grounds, untruths
from ror_assets.reasoning.traces.validator import faults
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Model

# Whole traces are long and uneven, so one clip's would leave most of a batch idle.
_CLIPS_OF_WHOLE_TRACES = 32


def write_traces(
    model: Model,
    items: Sequence[Item],
    clips: Mapping[str, Clip],
    settings: TraceSettings,
    seed: int,
    facts: Iterable[Fact] = (),
    checker: Checker | None = None,
) -> list[Trace]:
    """One trace for each item whose video is at hand. The `checker` serves `check_truth` and the `assembled` style."""
    grounds = Grounds(checker or Checker(ModelReader(FactSettings()), FactSettings().sure), by_video(facts))
    groups = [(clips[video_id], group) for video_id, group in by_video(items).items() if video_id in clips]
    span = max(model.abilities.clips_at_once, _CLIPS_OF_WHOLE_TRACES) if settings.style == "whole" else 1
    spans = [groups[start : start + span] for start in range(0, len(groups), span)]
    return [
        trace
        for part in track(spans, "Writing traces", len(spans))
        for trace in _write_until_valid(model, part, settings, seed, grounds)
    ]


def _write_until_valid(
    model: Model, groups: Sequence[tuple[Clip, list[Item]]], settings: TraceSettings, seed: int, grounds: Grounds
) -> list[Trace]:
    def write(attempts: Sequence[Attempt]) -> list[str]:
        if settings.style == "assembled":
            return [assembled.assemble(one.item, one.clip.video.duration, grounds, settings) for one in attempts]
        return whole.write(model, attempts, settings)

    # An assembled trace would come out the same again.
    retries = 0 if settings.style == "assembled" else settings.retries
    pending = [Attempt(item, clip, 1, seed) for clip, items in groups for item in items]
    traces: dict[str, Trace] = {}
    while pending:
        rejected = []
        for attempt, text in zip(pending, write(pending), strict=True):
            item = attempt.item
            found = tuple(faults(text, item, attempt.clip.video.duration, settings.floors))
            if not found and settings.check_truth:
                found = tuple(untruths(text, item, grounds))
            kept = item.reasoning if found else text
            traces[item.item_id] = Trace(item.item_id, item.video_id, item.task, kept, not found, attempt.number, found)
            if found and attempt.number <= retries:
                rejected.append(attempt.again(found))
        pending = rejected
    return list(traces.values())
