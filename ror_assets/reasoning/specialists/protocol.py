"""What every specialist is: a frozen record that can `fit`, `answer` and `save`."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, Self

from ror_assets.boards.board import Board
from ror_assets.boards.tar import TAR
from ror_assets.dataset.items import Item
from ror_assets.perception.records import Fact
from ror_assets.project.settings.facts import FactSettings, Sees
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.section import Section
from ror_assets.project.settings.training import TrainingSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.sheet import as_seen
from ror_assets.reasoning.records import Candidate, Subsets
from ror_assets.reasoning.traces.records import Trace
from ror_assets.reasoning.training.lessons import Lesson
from ror_assets.scoring.similarity import Similarity
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Model

Need = Literal["items", "traces", "facts", "models", "scorer"]


@dataclass(frozen=True)
class Kit:
    """What a specialist works with, alike in a project and in a registered system. Nothing loads until it is used."""

    clips: Mapping[str, Clip]
    """By video id. A video that cannot be read has none."""
    folder: Path
    """The project's or the registered system's. A specialist's `files` are relative to it."""
    stores: Stores
    open_model: Callable[[ModelSettings, Path | None], AbstractContextManager[Model]]
    """Opens a model, with an adapter or none, behind the store of replies."""
    facts: Callable[[], Sequence[Fact]]
    """Gives those of `clips`."""
    checker: Checker
    similarity: Similarity
    fact_settings: FactSettings = field(default_factory=FactSettings)
    seed: int = 0
    board: Board = field(default_factory=lambda: TAR)
    shown_facts: Callable[[], Sequence[Fact]] | None = None
    """Those that go into prompts, where they are not `facts`."""

    def seen(self, sees: Sees) -> Mapping[str, Clip]:
        """The clips as a role is shown them."""
        facts = self.shown_facts or self.facts
        return self.clips if sees == "frames" else as_seen(self.clips, facts(), sees, self.fact_settings)

    @property
    def durations(self) -> dict[str, float]:
        return {video_id: clip.video.duration for video_id, clip in self.clips.items()}


class Adapters(Protocol):
    """Each method gives an adapter's folder, relative to the kit's."""

    def train(
        self, lessons: Sequence[Lesson], validation: Sequence[Lesson], model: ModelSettings, settings: TrainingSettings
    ) -> Path | None:
        """None if the project may go on without its training videos, and has none."""

    def bring(self, source: Path, model: ModelSettings) -> Path: ...


@dataclass(frozen=True)
class Training:
    """What a specialist may learn from: the train split or, in a refit for the submission, every split."""

    items: Sequence[Item]
    validation: Sequence[Item]
    traces: Mapping[str, Trace]
    """By item id, for a specialist that needs them."""
    adapters: Adapters


class Specialist(Section):
    """A kind of specialist adds its settings, and what it learns, as fields. They are all that is stored of it."""

    learns: ClassVar[str] = "fit"
    """The word for what `fit` makes, which names its asset."""

    kind: str = ""
    name: str

    def fit(self, training: Training, kit: Kit) -> Self:
        """A copy that holds what it has learnt."""
        return self

    def answer(self, subsets: Subsets, kit: Kit) -> list[Candidate]:
        """At most one candidate for each item."""
        raise NotImplementedError(f"The specialist `{self.name}` needs a method `answer(self, subsets, kit)`.")

    def save(self, folder: Path, to: Path) -> None:
        """Copy its `files` from the kit's folder to a registered system's."""
        for name in self.files:
            (to / name).parent.mkdir(parents=True, exist_ok=True)
            if (folder / name).is_dir():
                shutil.copytree(folder / name, to / name, dirs_exist_ok=True)
            else:
                shutil.copyfile(folder / name, to / name)

    @property
    def files(self) -> tuple[Path, ...]:
        """The files and folders that it answers with, beside its fields."""
        return ()

    @property
    def needs(self) -> frozenset[Need]:
        """Training `items` and their `traces`, the videos' `facts`, `models` that want a GPU, and the `scorer`."""
        return frozenset({"items"})

    @property
    def has_fit(self) -> bool:
        return type(self).fit is not Specialist.fit

    @property
    def fit_settings(self) -> dict[str, Any]:
        """The settings that can change what it learns."""
        return dict(self)

    @property
    def about(self) -> str:
        """A sentence for its assets."""
        return (type(self).__doc__ or "").partition("\n")[0]
