"""Whether an answer can be submitted, whether two say the same, and what is submitted when none can be."""

from enum import IntEnum

from rapidfuzz.distance import Indel

from ror_assets.dataset.answers import outcome, plain_words
from ror_assets.dataset.intervals import write_interval
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.reasoning.options import letter_and_text
from ror_assets.vlm.interface import Finish

FALLBACK = "fallback"
"""The winner and the ground of a verdict for which no candidate was usable."""

_STOCK_VALUES: dict[str | None, str] = {"number": "0", "date": "1970-01-01", "time": "12:00:00"}
CANNOT_TELL = "The video does not show enough to answer this question."
# The median length of TAR's test clips.
_USUAL_SECONDS = 10.0


class Fitness(IntEnum):
    UNUSABLE = 0
    """Blank, refused, or a closed answer that cannot be read."""
    FLAWED = 1
    """Free text that was cut off, or that lacks the Yes, No or letter it should open with."""
    SOUND = 2


def words(text: str) -> list[str]:
    return plain_words(text).split()


def fitness(item: Item, answer: str, finish: Finish) -> Fitness:
    task = task_of(item)
    if finish in ("refused", "error") or not words(answer):
        return Fitness.UNUSABLE
    unreadable = task.outcome is not None and outcome(item, answer) is None
    if not task.is_open:
        return Fitness.UNUSABLE if unreadable else Fitness.SOUND
    return Fitness.FLAWED if unreadable or finish == "length" else Fitness.SOUND


def agree(item: Item, one: str, other: str, near_equal: float) -> bool:
    """The same closed answer, or near-equal text with the same outcome."""
    if outcome(item, one) != outcome(item, other):
        return False
    return not task_of(item).is_open or Indel.normalized_similarity(words(one), words(other)) >= near_equal


def stock_answer(item: Item, duration: float | None) -> str:
    """A well-formed answer that knows nothing. One blank row makes the official evaluator fail the whole file."""
    task = task_of(item)
    if task.outcome == "interval":
        return write_interval(0, duration or _USUAL_SECONDS)
    if task.outcome == "letter":
        return letter_and_text(item, "A") if task.is_open and item.options else "A"
    if task.outcome == "yes_no":
        return f"No. {CANNOT_TELL}" if task.is_open else "No"
    return _STOCK_VALUES.get(task.outcome) or task.nothing or CANNOT_TELL
