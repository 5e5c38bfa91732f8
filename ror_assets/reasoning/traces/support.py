"""Whether the video supports each gold answer, by a model's opinion or by the measured facts."""

from collections.abc import Iterable, Mapping, Sequence

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.audit import Finding
from ror_assets.dataset.items import Item, by_video
from ror_assets.dataset.limits import excerpt
from ror_assets.dataset.questions import question_text
from ror_assets.dataset.tasks import task_of
from ror_assets.perception.records import Fact
from ror_assets.progress import track
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.outcomes import answer_support
from ror_assets.templating import render
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Batch, Choice, Model, Probabilities

# The gold answer stands unless the model is this sure, so that a model that cannot tell flags nothing.
SURE = 0.8


def contradicted_by_video(model: Model, items: Sequence[Item], clips: Mapping[str, Clip]) -> list[Finding]:
    groups = {video_id: group for video_id, group in by_video(items).items() if video_id in clips}
    batches = (
        Batch(clips[video_id], tuple(choice for item in group for choice in _both_ways(item)))
        for video_id, group in groups.items()
    )
    findings = []
    for group, results in zip(groups.values(), track(model.choose(batches), "Checking", len(groups)), strict=True):
        for item, supported, contradicted in zip(group, results[::2], results[1::2], strict=True):
            if (doubt := _doubt(supported, contradicted)) >= SURE:
                words = f"{outcome(item, item.answer) or item.answer[:160]} (doubted with probability {doubt:.2f})"
                findings.append(Finding(item.item_id, item.video_id, item.task, "contradiction", "video", words))
    return findings


def contradicted_by_facts(items: Sequence[Item], facts: Iterable[Fact], checker: Checker) -> list[Finding]:
    """The gold answers that a sure fact contradicts. Either may be the one that is wrong."""
    measured = by_video(facts)
    findings = []
    for item in track(items, "Checking against the facts", len(items)):
        if fact := checker.refuting(answer_support(checker, item, item.answer, measured.get(item.video_id, ()))):
            words = f"{excerpt(item.answer)} (measured with confidence {fact.confidence:.2f}: {fact.text})"
            findings.append(Finding(item.item_id, item.video_id, item.task, "contradiction", "facts", words))
    return findings


def _both_ways(item: Item) -> list[Choice]:
    """Asked once for support and once for contradiction, so that a liking for Yes cancels."""
    question = question_text(item, canonical=True).removesuffix(task_of(item).instruction).strip()
    return [
        Choice(render("reasoning/traces/prompts/support.jinja", question=question, item=item, verb=verb), ("Yes", "No"))
        for verb in ("support", "contradict")
    ]


def _doubt(supported: Probabilities, contradicted: Probabilities) -> float:
    return (supported[1] + contradicted[0]) / 2 if supported and contradicted else 0.0
