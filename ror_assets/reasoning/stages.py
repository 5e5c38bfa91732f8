"""The stages from candidates to final answers, wired once: for the assets, which score them, and for `ror ask`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ror_assets.dataset.items import Item
from ror_assets.project.settings.answering import CHECKED, AnsweringSettings, GroundingSettings, JudgeSettings
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.reasoning.judge.checking import check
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
from ror_assets.scoring.similarity import Similarity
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
        self, judge: ModelSettings, subsets: Subsets, candidates: Sequence[Candidate], routes: Sequence[Route]
    ) -> list[Hearing]:
        settings = self.method.judge
        with self.kit.open_model(judge, None) as model:
            heard = hear(model, subsets, candidates, routes, self.kit.seen(settings.sees), settings)
        if settings.policy != CHECKED:
            return heard
        return check(heard, subsets, candidates, self.kit.facts(), self.kit.checker, settings)

    def verdicts(
        self, subsets: Subsets, candidates: Sequence[Candidate], hearings: Sequence[Hearing], calibration: Calibration
    ) -> list[Verdict]:
        """Of every policy that is compared."""
        return decide(subsets, candidates, hearings, calibration, self.method.judge)

    def edit_trials(
        self,
        verdicts: Sequence[Verdict],
        items: Sequence[Item],
        windows: Mapping[str, Window] | None,
        similarity: Similarity,
    ) -> list[EditTrial]:
        """What each edit does to the chosen policy's verdicts on these validation items."""
        settings = self.method.grounding
        chosen = [verdict for verdict in self._chosen(verdicts) if verdict.subset == "validation"]
        places = read_places(chosen, self.kit.clips, settings, self.kit.stores)
        return try_edits(chosen, items, places, windows, settings, similarity)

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
