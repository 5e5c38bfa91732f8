"""The `checked` policy's part of judging: each contested candidate is read against the measured facts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ror_assets.dataset.items import Item, by_video
from ror_assets.perception.records import Fact
from ror_assets.progress import track
from ror_assets.project.settings.answering import OBSERVE, JudgeSettings
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.outcomes import answer_support
from ror_assets.reasoning.fitness import agree, fitness
from ror_assets.reasoning.judge.hearing import offers_by_item
from ror_assets.reasoning.records import Candidate, Check, Hearing, Subsets


def check(
    hearings: Sequence[Hearing],
    subsets: Subsets,
    candidates: Sequence[Candidate],
    facts: Iterable[Fact],
    checker: Checker,
    settings: JudgeSettings,
) -> list[Hearing]:
    """The hearings with their `checks`."""
    offers, measured = offers_by_item(candidates), by_video(facts)
    items = {(subset, item.item_id): item for subset, asked in subsets.items() for item in asked}

    def checked(hearing: Hearing) -> Hearing:
        if not hearing.kept:
            return hearing
        item, offered = items[hearing.subset, hearing.item_id], offers[hearing.subset, hearing.item_id]
        kept = offered[hearing.kept]
        rivals = [
            rival
            for rival in map(offered.__getitem__, hearing.ranking)
            if fitness(item, rival.answer, rival.finish) >= fitness(item, kept.answer, kept.finish)
            and not agree(item, kept.answer, rival.answer, settings.near_equal)
        ]
        if not rivals:
            return hearing
        its = measured.get(item.video_id, [])
        checks = [_check(item, one, its, checker) for one in (kept, rivals[0])]
        # The other rivals are reserves, read only when neither of these two can stand.
        if all(one.refuted_by or one.confidence == 0 for one in checks):
            checks += [_check(item, one, its, checker) for one in rivals[1:]]
        return replace(hearing, checks=tuple(checks))

    return [checked(hearing) for hearing in track(hearings, "checking against the facts", len(hearings))]


def _check(item: Item, candidate: Candidate, facts: Sequence[Fact], checker: Checker) -> Check:
    support = answer_support(checker, item, candidate.answer, facts)
    # The observer departs from a fact only where the training answers have shown that fact to mislead.
    against = None if candidate.system == OBSERVE else checker.refuting(support)
    return Check(candidate.system, support.probability, candidate.confidence, against.text if against else "")
