"""The default judge and the story's steps on the stored candidates, through the stages that a project runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

from benchmarks.tar_facts import models
from benchmarks.tar_facts.data import Data
from ror_assets.dataset.items import Subset
from ror_assets.dataset.tasks import task_of
from ror_assets.project.settings.answering import (
    COMBINED,
    OBSERVE,
    AnsweringSettings,
    GroundingSettings,
    JudgeSettings,
)
from ror_assets.project.settings.facts import FactSettings
from ror_assets.reasoning.judge.hearing import offers_by_item
from ror_assets.reasoning.judge.routing import routing_table
from ror_assets.reasoning.records import Candidate, Subsets, Verdict
from ror_assets.reasoning.specialists.protocol import Kit
from ror_assets.reasoning.stages import Stages
from ror_assets.reasoning.story.telling import Story
from ror_assets.scoring.records import ItemScore
from ror_assets.scoring.tar import score_answers

CONTENDERS = (OBSERVE, "recite", "reason")


@dataclass(frozen=True)
class _Method:
    answering: AnsweringSettings = models.ANSWERING
    judge: JudgeSettings = JudgeSettings(model="", favourite=OBSERVE)  # noqa: RUF009
    grounding: GroundingSettings = GroundingSettings()  # noqa: RUF009
    facts: FactSettings = FactSettings()  # noqa: RUF009


def scores_of(
    name: str, subset: Subset, answers: Iterable[Candidate | Verdict], data: Data, kit: Kit
) -> list[ItemScore]:
    """On the items that it answered."""
    given = {one.item_id: one.answer for one in answers if one.subset == subset}
    return score_answers(
        name, subset, [one for one in data.subsets[subset] if one.item_id in given], given, kit.similarity
    )


def score_all_pairs(offered: Sequence[Candidate], subsets: Subsets, kit: Kit) -> None:
    """Item by item, so that each text is embedded once for both its score and the judge."""
    offers, pairs = offers_by_item(offered), []
    for subset, items in subsets.items():
        for item in filter(lambda item: task_of(item).is_open, items):
            texts = dict.fromkeys([*(one.answer for one in offers[subset, item.item_id].values()), item.answer])
            pairs += combinations(texts, 2)
    kit.similarity.f1([text for text, _ in pairs], [other for _, other in pairs])


def judged(offered: Sequence[Candidate], subsets: Subsets, data: Data, kit: Kit) -> list[Verdict]:
    """Fitted on validation."""
    stages = Stages(_Method(), kit)
    scores = [
        score
        for name in sorted({one.system for one in offered})
        for score in scores_of(name, "validation", (one for one in offered if one.system == name), data, kit)
    ]
    hearings = stages.hearings(models.MODEL, subsets, offered, routing_table(scores, CONTENDERS, stages.method.judge))
    verdicts = stages.verdicts(subsets, offered, hearings, stages.calibration(subsets, offered, hearings, scores))
    return [one for one in verdicts if one.policy == COMBINED]


def story_of(offered: Sequence[Candidate], data: Data, kit: Kit) -> Story:
    ask = partial(models.answers, data=data, stores=kit.stores, similarity=kit.similarity)
    return Story(data.subsets, offered, {name: partial(ask, name) for name in ("recite", "reason")}, kit.board)
