"""The observer as a specialist."""

from typing import Self

from ror_assets.project.settings.answering import OBSERVE
from ror_assets.reasoning.records import Candidate, Subsets
from ror_assets.reasoning.specialists.observer.casebook import Casebook, write_casebook
from ror_assets.reasoning.specialists.observer.specialist import observe
from ror_assets.reasoning.specialists.protocol import Kit, Need, Specialist, Training


class Observer(Specialist):
    """Answers from the facts alone. It learns only the answers to recurring questions, with their videos' facts."""

    learns = "casebook"

    kind: str = "observer"
    name: str = OBSERVE
    casebook: Casebook = Casebook()

    def fit(self, training: Training, kit: Kit) -> Self:
        return self.model_copy(update={"casebook": write_casebook(training.items, kit.facts(), kit.durations)})

    def answer(self, subsets: Subsets, kit: Kit) -> list[Candidate]:
        return observe(self.casebook, subsets, kit.facts(), kit.durations, kit.checker)

    @property
    def needs(self) -> frozenset[Need]:
        return frozenset({"items", "facts", "models"})
