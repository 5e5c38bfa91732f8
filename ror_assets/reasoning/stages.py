"""The stages from questions to final answers, wired once: for the assets, which score them, and for `ror ask`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ror_assets.dataset.items import Item
from ror_assets.perception.records import Fact
from ror_assets.project.settings.answering import CHECKED, AnsweringSettings, GroundingSettings, JudgeSettings
from ror_assets.project.settings.facts import FactSettings, Sees
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.sheet import as_seen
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
from ror_assets.reasoning.specialists.candidates import answer_items
from ror_assets.reasoning.specialists.observer.casebook import Casebook
from ror_assets.reasoning.specialists.observer.specialist import observe
from ror_assets.reasoning.specialists.prompting import Style
from ror_assets.scoring.similarity import Similarity
from ror_assets.video.records import Clip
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
class Answerer:
    name: str
    style: Style
    model: ModelSettings
    adapter: Path | None = None
    sees_video: bool = True
    sees: Sees = "frames"


@dataclass(frozen=True)
class Stages:
    method: Method
    clips: Mapping[str, Clip]
    stores: Stores
    open_model: OpenModel
    facts: Callable[[], Sequence[Fact]]
    """Gives those of `clips`. It is called only by a stage that uses them."""
    checker: Checker

    def seen(self, sees: Sees) -> Mapping[str, Clip]:
        return self.clips if sees == "frames" else as_seen(self.clips, self.facts(), sees, self.method.facts)

    def candidates(self, who: Answerer, subsets: Subsets, similarity: Similarity) -> list[Candidate]:
        clips, method = self.seen(who.sees) if who.sees_video else {}, self.method
        with self.open_model(who.model, who.adapter) as model:
            return answer_items(who.name, who.style, model, subsets, clips, method.answering, similarity, method.seed)

    def observations(self, casebook: Casebook, subsets: Subsets) -> list[Candidate]:
        """The observer's candidates."""
        durations = {video_id: clip.video.duration for video_id, clip in self.clips.items()}
        return observe(casebook, subsets, self.facts(), durations, self.checker)

    def hearings(
        self, judge: ModelSettings, subsets: Subsets, candidates: Sequence[Candidate], routes: Sequence[Route]
    ) -> list[Hearing]:
        settings = self.method.judge
        with self.open_model(judge, None) as model:
            heard = hear(model, subsets, candidates, routes, self.seen(settings.sees), settings)
        if settings.policy != CHECKED:
            return heard
        return check(heard, subsets, candidates, self.facts(), self.checker, settings)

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
        places = read_places(chosen, self.clips, settings, self.stores)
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
        placed = add_place_names(chosen, read_places(chosen, self.clips, settings, self.stores), settings)
        return anchor_to_windows(placed, windows, settings)

    def _chosen(self, verdicts: Sequence[Verdict]) -> list[Verdict]:
        return [verdict for verdict in verdicts if verdict.policy == self.method.judge.policy]
