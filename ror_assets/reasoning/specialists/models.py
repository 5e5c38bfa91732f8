"""The specialists that are a vision-language model: as it is, tuned here, or with an adapter that was brought."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Self

from pydantic import field_validator

from ror_assets.dataset.items import Item
from ror_assets.project.settings.answering import AnsweringSettings
from ror_assets.project.settings.facts import Sees
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.reasoning.records import Candidate, Subsets
from ror_assets.reasoning.specialists.candidates import answer_items
from ror_assets.reasoning.specialists.framing import framed
from ror_assets.reasoning.specialists.lessons import lessons_for
from ror_assets.reasoning.specialists.own_prompts import Prompts
from ror_assets.reasoning.specialists.prompting import Style
from ror_assets.reasoning.specialists.protocol import Kit, Need, Specialist, Training
from ror_assets.reasoning.specialists.weighing import as_taught
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Model


class Untuned(Specialist):
    """A model as it is."""

    kind: str = "untuned"
    model: ModelSettings
    frames: FrameSettings = FrameSettings()
    answering: AnsweringSettings = AnsweringSettings()
    prompts: Prompts | None = None
    sees: Sees = "frames"
    sees_video: bool = True
    target: Style = "base"
    adapter: Path | None = None

    @field_validator("adapter")
    @classmethod
    def _stays_in_the_folder(cls, adapter: Path | None) -> Path | None:
        if adapter and (adapter.is_absolute() or ".." in adapter.parts):
            raise ValueError("must be a path inside the system's folder")
        return adapter

    def answer(self, subsets: Subsets, kit: Kit) -> list[Candidate]:
        asked = {subset: self._prompted(items) for subset, items in subsets.items()}
        style, clips = self.target if self.adapter else "base", self.shown(kit) or {}
        with self.opened(kit) as model:
            return answer_items(self.name, style, model, asked, clips, self.answering, kit.similarity, kit.seed)

    def opened(self, kit: Kit) -> AbstractContextManager[Model]:
        """Its model, with its adapter and its system prompt."""
        return kit.open_model(self._model, self.adapter and kit.folder / self.adapter)

    def shown(self, kit: Kit) -> Mapping[str, Clip] | None:
        """The clips as it sees them. None for a blind adapter."""
        if not self.sees_video:
            return None
        return framed(kit.seen(self.sees), self.frames, kit.facts() if self.frames.follows_events else ())

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.adapter,) if self.adapter else ()

    @property
    def needs(self) -> frozenset[Need]:
        wanted: dict[Need, bool] = {
            "models": True,
            "facts": self.sees_video and (self.sees != "frames" or self.frames.follows_events),
            "scorer": self.answering.samples > 1,
        }
        return frozenset(need for need, is_wanted in wanted.items() if is_wanted)

    @property
    def _model(self) -> ModelSettings:
        system = self.prompts and self.prompts.system
        return self.model.model_copy(update={"system": system}) if system else self.model

    def _prompted(self, items: Sequence[Item]) -> Sequence[Item]:
        return self.prompts.on(items) if self.prompts else items


class Tuned(Untuned):
    """A model with a LoRA adapter that is trained here, on the very prompts and frames that it answers with."""

    learns = "adapter"

    kind: str = "tuned"
    training: TrainingSettings | None = None
    """None in a system that was registered without them."""

    def fit(self, training: Training, kit: Kit) -> Self:
        clips = self.shown(kit)
        lessons = lessons_for(self.target, self._taught(training.items), training.traces, clips)
        validation = lessons_for(self.target, self._taught(training.validation), {}, clips)
        adapter = training.adapters.train(lessons, validation, self._model, self.training or TrainingSettings())
        return self.model_copy(update={"adapter": adapter})

    @property
    def needs(self) -> frozenset[Need]:
        return super().needs.union(("items", "traces") if self.target == "trace" else ("items",))

    @property
    def fit_settings(self) -> dict[str, Any]:
        by_text = self.target == "answer" and self.answering.choose_by == "text" and not self.model.server
        return dict(self) | {"model": self.model.model_copy(update={"server": None}), "answering": by_text}

    def _taught(self, items: Sequence[Item]) -> Sequence[Item]:
        return self._prompted(as_taught(items, self.answering, self.model) if self.target == "answer" else items)


class Brought(Untuned):
    """A model with a LoRA adapter that was trained elsewhere, once that is seen to fit it and to act."""

    learns = "adapter"

    kind: str = "brought"
    source: Path

    def fit(self, training: Training, kit: Kit) -> Self:
        return self.model_copy(update={"adapter": training.adapters.bring(kit.folder / self.source, self.model)})

    @property
    def fit_settings(self) -> dict[str, Any]:
        return {"model": self.model.model_copy(update={"server": None})}
