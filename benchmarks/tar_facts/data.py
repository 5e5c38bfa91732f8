"""The videos, questions and facts of the experiment, cut down so that it takes under an hour of one core."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.groups import grouped, links_of
from ror_assets.dataset.intake import read_annotations
from ror_assets.dataset.items import Item, by_video
from ror_assets.files import digest
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.inputs import Inputs
from ror_assets.reasoning.claims.own_facts import FactFile, Told
from ror_assets.reasoning.options import option_text
from ror_assets.reasoning.records import Subsets
from ror_assets.reasoning.traces.figures import rouge_l
from ror_assets.video.records import Clip, Video

HOLDOUT, VALIDATION, TAUGHT = 120, 30, 200
TASKS = ("bcq", "mcq", "bcq_openended", "open_qa")
SUMMARY_WORDS, TRACE_WORDS = 50, 25
_LONG_ANSWER_EVERY = 3
_TAUGHT_IN_TURN = (("bcq", "mcq"), ("bcq_openended",), ("bcq",), ("bcq_openended", "mcq"), ("open_qa",))
# Longer than any video, so that no time is cut off.
_SECONDS = 3600.0
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


@dataclass(frozen=True)
class Data:
    train: list[Item]
    """Every question of every video that is not held out, for what costs nothing to fit."""
    taught: list[Item]
    """What the adapters learn: one or two questions of each video, each with one sentence as its trace."""
    subsets: Subsets
    told: dict[str, list[Told]]
    """Each video's scene description and summary."""
    clips: dict[str, Clip]
    """What the language models are shown: the summary's opening."""


def load(folder: Path) -> Data:
    raw = [item for item in read_annotations(folder / "tar/train") if item.task in TASKS]
    everything = canonicalise(raw, {})
    videos = by_video(grouped(everything, links_of(everything, Inputs())))
    ids = sorted(videos, key=digest)
    held = ids[: HOLDOUT + VALIDATION]
    held_groups = {videos[video_id][0].group or video_id for video_id in held}
    rest = [video_id for video_id in ids if (videos[video_id][0].group or video_id) not in held_groups]

    def first(video_id: str, task: str, count: int = 1) -> list[Item]:
        # By id, since a video's Yes nearly always comes first in the files.
        return sorted((item for item in videos[video_id] if item.task == task), key=lambda item: item.item_id)[:count]

    def asked(video_ids: Sequence[str]) -> list[Item]:
        return [
            item
            for place, video_id in enumerate(video_ids)
            for task, count in zip(TASKS, (2, 1, 1, place % _LONG_ANSWER_EVERY == 0), strict=True)
            for item in first(video_id, task, count)
        ]

    told = FactFile(folder / "tar/facts.csv").about(ids)
    return Data(
        [item for video_id in rest for item in videos[video_id]],
        [
            replace(item, reasoning=_evidence(item))
            for place, video_id in enumerate(rest[:TAUGHT])
            for task in _TAUGHT_IN_TURN[place % len(_TAUGHT_IN_TURN)]
            for item in first(video_id, task)
        ],
        {"validation": asked(held[HOLDOUT:]), "holdout": asked(held[:HOLDOUT])},
        told,
        {video_id: _stand_in(video_id, told[video_id][-1].text) for video_id in [*held, *rest[:TAUGHT]]},
    )


def _stand_in(video_id: str, summary: str) -> Clip:
    said = _SENTENCE_END.split(summary.strip())
    lengths = accumulate(len(sentence.split()) for sentence in said)
    opening = [sentence for sentence, length in zip(said, lengths, strict=True) if length <= SUMMARY_WORDS] or said[:1]
    video = Video(video_id, Path(video_id), digest(video_id), _SECONDS, 0, 0, 0)
    return Clip(video, FrameSettings(), facts=" ".join(opening), shows_frames=False)


def _evidence(item: Item) -> str:
    """The short sentence of the annotators' reasoning that is most like the question and its answer."""
    letter = outcome(item, item.training_answer) if item.options else None
    asked = f"{item.canonical_stem} {option_text(item, letter) if letter else item.canonical_answer}"
    said = _SENTENCE_END.split(item.reasoning.strip())
    return max(said, key=lambda one: (len(one.split()) <= TRACE_WORDS, rouge_l(one, asked)))
