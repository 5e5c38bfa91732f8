"""The story's steps in their order, and what each gains on validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from ror_assets.boards.board import Board
from ror_assets.dataset.items import Subset
from ror_assets.project.settings.answering import GroundingSettings
from ror_assets.reasoning.judge.grounding import without_harm
from ror_assets.reasoning.judge.hearing import offers_by_item
from ror_assets.reasoning.records import Candidate, EditTrial, Subsets, Verdict
from ror_assets.reasoning.story.second_pass import SECOND_PASS, Writers, ask_again
from ror_assets.reasoning.story.settling import SETTLE, STRUCTURE, Answered, fit_structure, settle
from ror_assets.scoring.similarity import Similarity
from ror_assets.scoring.tar import score_answers

STEPS = (SETTLE, STRUCTURE, SECOND_PASS)
"""Each is also the name of its switch in `GroundingSettings`."""


@dataclass(frozen=True)
class Story:
    """Its methods take one system's verdicts, or one policy's."""

    subsets: Subsets
    candidates: Sequence[Candidate]
    writers: Writers
    board: Board

    def tell(self, verdicts: Sequence[Verdict], settings: GroundingSettings) -> list[Verdict]:
        for step in STEPS:
            verdicts = self._after(step, verdicts) if getattr(settings, step) else verdicts
        return list(verdicts)

    def trials(
        self, verdicts: Sequence[Verdict], settings: GroundingSettings, similarity: Similarity
    ) -> list[EditTrial]:
        """Each step that is switched on, tried on the validation verdicts as the helpful steps before it left them."""
        verdicts = [verdict for verdict in verdicts if verdict.subset == "validation"]
        trials = []
        for step in filter(lambda step: getattr(settings, step), STEPS):
            after = self._after(step, verdicts)
            pairs = [pair for pair in zip(verdicts, after, strict=True) if pair[0] != pair[1]]
            old, new = (self._score([pair[side] for pair in pairs], similarity) for side in (0, 1))
            trials.append(EditTrial(step, len(pairs), new - old))
            verdicts = after if getattr(without_harm(settings, trials), step) else verdicts
        return trials

    def _score(self, verdicts: Sequence[Verdict], similarity: Similarity) -> float:
        answers = {verdict.item_id: verdict.answer for verdict in verdicts}
        items = [item for item in self.subsets.get("validation", ()) if item.item_id in answers]
        scores = score_answers("", "validation", items, answers, similarity, self.board)
        return fmean([one.score or 0.0 for one in scores] or [0.0])

    def _after(self, step: str, verdicts: Sequence[Verdict]) -> list[Verdict]:
        clips = self._clips(verdicts)
        steps: dict[str, Callable[[], list[Verdict]]] = {
            SETTLE: lambda: [one for clip in clips for one in settle(clip)],
            STRUCTURE: lambda: [one for clip in clips for one in fit_structure(clip, self.board.structure)],
            SECOND_PASS: lambda: ask_again(clips, self.writers),
        }
        changed = {(verdict.subset, verdict.item_id): verdict for verdict in steps[step]()}
        return [changed.get((verdict.subset, verdict.item_id), verdict) for verdict in verdicts]

    def _clips(self, verdicts: Sequence[Verdict]) -> list[list[Answered]]:
        items = {(subset, item.item_id): item for subset, asked in self.subsets.items() for item in asked}
        offers = offers_by_item(self.candidates)
        clips: dict[tuple[Subset, str], list[Answered]] = {}
        for verdict in verdicts:
            key = (verdict.subset, verdict.item_id)
            answered = Answered(items[key], verdict, list(offers.get(key, {}).values()))
            clips.setdefault((verdict.subset, verdict.video_id), []).append(answered)
        return list(clips.values())


def one_story(story: Story, settings: GroundingSettings) -> list[Candidate]:
    """For one system that meets no judge: its own candidates, after the steps that are switched on."""
    verdicts = [
        Verdict(
            "",
            one.subset,
            one.item_id,
            one.video_id,
            one.task,
            one.system,
            one.answer,
            "",
            "",
            one.saw_video,
            (),
            one.probabilities,
        )
        for one in story.candidates
    ]
    return [
        replace(one, answer=told.answer, probabilities=told.probabilities, confidence=None, finish="stop")
        if told.edits
        else one
        for one, told in zip(story.candidates, story.tell(verdicts, settings), strict=True)
    ]
