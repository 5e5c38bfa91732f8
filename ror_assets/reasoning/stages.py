"""The stages from candidates to final answers, wired once: for the assets, which score them, and for `ror ask`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from ror_assets.project.settings.answering import (
    CHECKED,
    COMBINED,
    ONLY,
    AnsweringSettings,
    GroundingSettings,
    JudgeSettings,
)
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.reasoning.judge.calibration import fit
from ror_assets.reasoning.judge.checking import check
from ror_assets.reasoning.judge.combining import fit_weights, weigh
from ror_assets.reasoning.judge.grounding import (
    add_place_names,
    anchor_to_windows,
    read_places,
    try_edits,
    without_harm,
)
from ror_assets.reasoning.judge.hearing import hear
from ror_assets.reasoning.judge.verdicts import decide
from ror_assets.reasoning.judge.windows import Window
from ror_assets.reasoning.records import Calibration, Candidate, EditTrial, Hearing, Route, Subsets, Verdict
from ror_assets.reasoning.specialists.protocol import Kit
from ror_assets.reasoning.story.second_pass import Writers
from ror_assets.reasoning.story.telling import Story
from ror_assets.scoring.records import ItemScore
from ror_assets.vlm.reply_store import StoredModel

OpenModel = Callable[[ModelSettings, Path | None], AbstractContextManager[StoredModel]]


class Method(Protocol):
    """What a recipe and a registered system share."""

    @property
    def answering(self) -> AnsweringSettings: ...
    @property
    def judge(self) -> JudgeSettings: ...
    @property
    def grounding(self) -> GroundingSettings: ...
    @property
    def facts(self) -> FactSettings: ...
    @property
    def seed(self) -> int: ...


@dataclass(frozen=True)
class Stages:
    method: Method
    kit: Kit

    def hearings(
        self,
        judge: ModelSettings,
        subsets: Subsets,
        candidates: Sequence[Candidate],
        routes: Sequence[Route],
        has_facts: bool = True,
    ) -> list[Hearing]:
        """Without `has_facts`, the `combined` policy does not ask the kit for any."""
        settings, kit = self.method.judge, self.kit
        with kit.open_model(judge, None) as model:
            heard = hear(model, subsets, candidates, routes, kit.seen(settings.sees), settings)
        if settings.policy == COMBINED:
            facts = kit.facts() if has_facts else ()
            return weigh(heard, subsets, candidates, facts, kit.checker, kit.board, kit.similarity)
        if settings.policy == CHECKED:
            return check(heard, subsets, candidates, kit.facts(), kit.checker, settings)
        return heard

    def calibration(
        self,
        subsets: Subsets,
        candidates: Sequence[Candidate],
        hearings: Sequence[Hearing],
        scores: Sequence[ItemScore],
    ) -> Calibration:
        """On validation alone."""
        fitted = fit(hearings, scores, self.method.judge)
        if self.method.judge.policy != COMBINED:
            return fitted
        return replace(fitted, weights=fit_weights(hearings, subsets, candidates, scores))

    def verdicts(
        self, subsets: Subsets, candidates: Sequence[Candidate], hearings: Sequence[Hearing], calibration: Calibration
    ) -> list[Verdict]:
        """Of every policy that is compared."""
        return decide(subsets, candidates, hearings, calibration, self.method.judge)

    def story(self, subsets: Subsets, candidates: Sequence[Candidate], writers: Writers) -> Story:
        policy = self.method.judge.policy
        usable = [one for one in candidates if not policy.startswith(ONLY) or policy == ONLY + one.system]
        return Story(subsets, usable, writers, self.kit.board)

    def told(self, verdicts: Sequence[Verdict], story: Story, trials: Sequence[EditTrial] = ()) -> list[Verdict]:
        """Those of the chosen policy, after the story's steps."""
        return story.tell(self._chosen(verdicts), without_harm(self.method.grounding, trials))

    def edit_trials(
        self, verdicts: Sequence[Verdict], story: Story, windows: Mapping[str, Window] | None
    ) -> list[EditTrial]:
        """What each step of the story, and then each edit, does to the chosen policy's verdicts on validation."""
        settings, kit = self.method.grounding, self.kit
        chosen = [verdict for verdict in self._chosen(verdicts) if verdict.subset == "validation"]
        steps = story.trials(chosen, settings, kit.similarity)
        told = self.told(chosen, story, steps)
        places = read_places(told, kit.clips, settings, kit.stores)
        return [*steps, *try_edits(told, story.subsets["validation"], places, windows, settings, kit.similarity)]

    def final(
        self,
        verdicts: Sequence[Verdict],
        windows: Mapping[str, Window] | None,
        without: str | None = None,
        trials: Sequence[EditTrial] = (),
    ) -> list[Verdict]:
        """Those of the chosen policy, with the grounded edits. `without` names an edit's switch, to leave it out."""
        settings = without_harm(self.method.grounding, trials).model_copy(update={without: False} if without else {})
        chosen = self._chosen(verdicts)
        placed = add_place_names(chosen, read_places(chosen, self.kit.clips, settings, self.kit.stores), settings)
        return anchor_to_windows(placed, windows, settings)

    def _chosen(self, verdicts: Sequence[Verdict]) -> list[Verdict]:
        return [verdict for verdict in verdicts if verdict.policy == self.method.judge.policy]
