"""Answers about one video after another, without loading the models again for each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.items import Item, RawItem
from ror_assets.dataset.tasks import task_of
from ror_assets.dataset.timestamps import canonical_text, canonical_times
from ror_assets.files import digest
from ror_assets.perception.records import Fact
from ror_assets.project.settings.answering import OBSERVE
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.ask.answer import Answer
from ror_assets.reasoning.ask.from_facts import FACTS, cant_tell, from_facts
from ror_assets.reasoning.ask.from_models import confidences, contenders, could_know_more
from ror_assets.reasoning.claims.checker import Checker, is_prose
from ror_assets.reasoning.claims.outcomes import answer_support
from ror_assets.reasoning.claims.own_facts import Told, told_facts
from ror_assets.reasoning.claims.sheet import fact_lines
from ror_assets.reasoning.fitness import agree, fitness, stock_answer
from ror_assets.reasoning.records import Candidate, Verdict
from ror_assets.reasoning.senses import KeptSenses, Senses, told_about
from ror_assets.reasoning.specialists.observer.casebook import Casebook
from ror_assets.reasoning.specialists.observer.specialist import observe
from ror_assets.reasoning.stages import OpenModel
from ror_assets.reasoning.story.telling import STEPS
from ror_assets.reasoning.system import System, answer_by, stages_of
from ror_assets.reasoning.traces.form import TAG, sections
from ror_assets.scoring.bertscore import BertScore
from ror_assets.video.records import Video
from ror_assets.vlm import backends
from ror_assets.vlm.interface import Model
from ror_assets.vlm.reply_store import StoredModel

Gather = Callable[[Video, Senses, OpenModel], list[Fact]]
"""Gives a video's facts."""


@dataclass(frozen=True)
class Champion:
    system: System
    folder: Path


class Session:
    """The facts answer first. Only what they leave open goes to the champion's models, if there is a champion.

    With `keep_loaded`, all the models are in memory together. Without it they take turns.
    """

    def __init__(
        self,
        gather: Gather,
        settings: FactSettings,
        stores: Stores,
        champion: Champion | None = None,
        keep_loaded: bool = True,
        senses: Senses | None = None,
        facts_file: Path | None = None,
    ) -> None:
        self._gather, self._settings, self._stores, self._champion = gather, settings, stores, champion
        self._keep_loaded, self._facts_file = keep_loaded, facts_file
        self._similarity = BertScore(stores.embeddings, champion.system.scoring) if keep_loaded and champion else None
        self._senses = senses or (KeptSenses(stores) if keep_loaded else None)
        self._models: dict[str, Model] = {}

    def told_about(self, paths: Mapping[str, Path]) -> dict[str, list[Told]]:
        """The rows of the user's own facts, by video. What a short name means depends on all the videos asked about."""
        return told_about(self._facts_file, paths) if self._facts_file else {}

    def ask(
        self, video: Video, asked: Sequence[RawItem], guess: bool = False, told: Sequence[Fact] | None = None
    ) -> list[Answer]:
        """Each item is asked of this video, whichever it names. `told` stand in for the facts file's rows about it."""
        if told is None:
            told = own_facts(video, self.told_about({video.video_id: video.path}).get(video.video_id, ()))
        asked = [replace(raw, video_id=video.video_id, answer="", reasoning="") for raw in asked]
        # One at a time, so that the times in one question do not settle those in another.
        items = {raw.item_id: canonicalise([raw], {video.video_id: video.duration})[0] for raw in asked}
        facts = [*self._gather(video, self._senses or KeptSenses(self._stores), self._open), *told]
        senses = self._senses or KeptSenses(self._stores)
        checker = Checker(senses.reader(self._settings), self._settings.sure)
        answers = {item_id: from_facts(item, facts, checker) for item_id, item in items.items()}
        if self._champion:
            answers |= self._from_champion(self._champion, video, items, answers, facts, senses, guess)
        for item_id, item in items.items() if guess else ():
            if not answers[item_id].given_by:
                answers[item_id] = _observers_guess(item, answers[item_id], facts, video, checker)
        return [replace(answers[raw.item_id], facts=tuple(fact_lines(facts))) for raw in asked]

    def close(self) -> None:
        while self._models:
            self._models.popitem()[1].close()

    def _from_champion(
        self,
        champion: Champion,
        video: Video,
        items: dict[str, Item],
        answers: dict[str, Answer],
        facts: list[Fact],
        senses: Senses,
        guess: bool,
    ) -> dict[str, Answer]:
        # The story's steps pass answers on as facts, and here most of those would be guesses.
        alone = champion.system.grounding.model_copy(update=dict.fromkeys(STEPS, False))
        system, has_prose = champion.system.model_copy(update={"grounding": alone}), any(map(is_prose, facts))
        able = {
            one.name for one in system.specialists if could_know_more(system, one, bool(video.frame_count), has_prose)
        }
        groups: dict[frozenset[str], list[Item]] = {}
        for item_id, item in items.items():
            names, plain = contenders(system, item), answers[item_id]
            # A model that validation prefers to the facts may tell an open answer more fully.
            may_say_more = plain.ground == FACTS and not task_of(item).outcome and names[0] in able
            if not plain.known or may_say_more:
                run = frozenset(names) if guess and not plain.known else frozenset(able.intersection(names))
                groups.setdefault(run, []).append(item)
        stages = stages_of(
            system, champion.folder, self._stores, {video.video_id: video}, self._similarity, self._open, senses
        )
        stages = replace(stages, kit=replace(stages.kit, facts=lambda: facts))
        found = {}
        for run, group in filter(lambda one: one[0], groups.items()):
            verdicts, candidates = answer_by(system, stages, {"submission": group}, only=run)
            standing = [
                (items[one.item_id], one)
                for one in verdicts
                if answer_support(stages.kit.checker, items[one.item_id], one.answer, facts).finding != "contradicted"
            ]
            offered = {(one.item_id, one.system): one for one in candidates}
            sure = confidences(system, stages.kit, [one for one in standing if one[1].winner in able], offered)
            for item, verdict in standing:
                plain, confidence = answers[item.item_id], sure.get(item.item_id)
                if confidence is not None and confidence >= system.facts.sure:
                    plain = replace(plain, known=True, confidence=round(confidence, 3))
                elif plain.known or not guess:
                    if confidence is not None and not plain.known:
                        found[item.item_id] = cant_tell(item, f"the model is not sure enough ({confidence:.0%}).")
                    continue
                its = [one for one in candidates if one.item_id == item.item_id]
                found[item.item_id] = _judged(plain, item, verdict, its, system.judge.near_equal, video.duration)
        return found

    @contextmanager
    def _open(self, settings: ModelSettings, adapter: Path | None) -> Iterator[StoredModel]:
        key = digest(settings, adapter)
        backend = self._models.pop(key, None) or backends.backend_for(settings, self._stores, adapter)
        model = StoredModel(backend, self._stores.replies)
        try:
            yield model
            # A back end counts its failures for as long as it is open, and they would spoil the next video.
            if self._keep_loaded and not model.failed:
                self._models[key] = backend
        finally:
            if key not in self._models:
                backend.close()


def own_facts(video: Video, rows: Sequence[Told]) -> list[Fact]:
    return told_facts(video.video_id, rows, video.duration if video.frame_count else None)


def _observers_guess(item: Item, plain: Answer, facts: Sequence[Fact], video: Video, checker: Checker) -> Answer:
    (guessed,) = observe(Casebook(), {"submission": [item]}, facts, {video.video_id: video.duration}, checker)
    text = guessed.answer or stock_answer(item, video.duration)
    return replace(plain, answer=text, given_by=OBSERVE, candidates={OBSERVE: text})


def _judged(
    plain: Answer, item: Item, verdict: Verdict, offered: Sequence[Candidate], near_equal: float, duration: float
) -> Answer:
    usable = [one.answer for one in offered if one.confidence != 0 and fitness(item, one.answer, one.finish)]
    return replace(
        plain,
        answer=verdict.answer,
        given_by=verdict.winner,
        ground=verdict.ground,
        evidence=_evidence(offered, verdict.winner, duration),
        disagree=any(not agree(item, usable[0], other, near_equal) for other in usable[1:]),
        candidates={one.system: one.answer for one in offered},
    )


def _evidence(offered: Sequence[Candidate], winner: str, duration: float) -> tuple[str, ...]:
    """Of a trace, the timestamped lines of the evidence, also when it ran out there or never had the five parts."""
    traces = {one.system: one.trace for one in offered if one.system != OBSERVE}
    trace = "" if winner == OBSERVE else traces.get(winner) or next(filter(None, traces.values()), "")
    text = sections(f"{trace}</evidence>").get("evidence", TAG.sub("\n", trace))
    lines = (line.strip() for line in canonical_text(text, duration).splitlines())
    return tuple(dict.fromkeys(line for line in lines if canonical_times(line)))
