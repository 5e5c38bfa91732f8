"""A model's probability of each outcome of a closed question: by its letter, or by its option's own text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.project.settings.answering import AnsweringSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.reasoning.options import is_relative, option_text, outcomes
from ror_assets.vlm.interface import Probabilities

Order = tuple[int, ...]
"""The options as shown, by their places in the item."""


@dataclass(frozen=True)
class Asking:
    """One way to put a closed question to a model."""

    item: Item
    """As it is to be shown."""
    replies: tuple[str, ...]
    order: Order | None = None
    by_text: bool = False

    def in_item_order(self, probabilities: Sequence[float]) -> Sequence[float]:
        return [probabilities[self.order.index(at)] for at in range(len(self.order))] if self.order else probabilities


def askings(item: Item, votes: int, by_text: bool) -> list[Asking]:
    """Empty for a question that has no outcomes to choose among."""
    if by_text and _options_stand_alone(item):
        return [Asking(_without_options(item), item.options, by_text=True)]
    shown = [None, *other_orders(item, votes)]
    return [Asking(item, outcomes(item), order) for order in shown if outcomes(item)]


def mean_of(asked: Sequence[tuple[Asking, Probabilities]]) -> tuple[float, ...]:
    """In the order of `outcomes`, so that a liking for one place cancels. Empty if no reply could be read."""
    readable = [asking.in_item_order(probabilities) for asking, probabilities in asked if probabilities]
    return tuple(map(fmean, zip(*readable, strict=True)))


def other_orders(item: Item, votes: int) -> list[Order]:
    """Rotations, which show each option once in every place, and then their mirror images."""
    if not _options_stand_alone(item):
        return []
    count = len(item.options)
    rotations = [tuple((first + step) % count for step in range(count)) for first in range(count)]
    return list(dict.fromkeys([*rotations, *(rotation[::-1] for rotation in rotations)]))[1:votes]


def as_taught(items: Sequence[Item], settings: AnsweringSettings, model: ModelSettings) -> list[Item]:
    """For a specialist that learns answers alone. If it will choose by text, it learns the right option's text."""

    def taught(item: Item) -> Item:
        letter = task_of(item).is_choice and _options_stand_alone(item) and outcome(item, item.training_answer)
        return replace(_without_options(item), training_answer=option_text(item, letter)) if letter else item

    return [*map(taught, items)] if settings.choose_by == "text" and not model.server else [*items]


def _options_stand_alone(item: Item) -> bool:
    return task_of(item).outcome == "letter" and bool(item.options) and not any(map(is_relative, item.options))


def _without_options(item: Item) -> Item:
    return replace(item, options=(), canonical_options=(), definition=replace(task_of(item), instruction=""))
