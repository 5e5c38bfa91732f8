"""The options of a multiple-choice question."""

import re
from string import ascii_uppercase

from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of

_ABOUT_OTHER_OPTIONS = re.compile(
    r"(?i:\b(?:all|none|both|neither|either|any) of (?:the (?:above|below|others?|options)|these|those|them)\b)"
    r"|\b[A-H],? (?:and|or|nor|&) [A-H]\b|\b[Oo]ptions? [A-H]\b"
)


def letters(item: Item) -> str:
    return ascii_uppercase[: len(item.options)]


def outcomes(item: Item) -> tuple[str, ...]:
    """What the answer is or opens with: Yes and No, or the options' letters. Empty for any other question."""
    kind = task_of(item).outcome
    return ("Yes", "No") if kind == "yes_no" else tuple(letters(item)) if kind == "letter" else ()


def option_text(item: Item, letter: str) -> str:
    return item.options[ascii_uppercase.index(letter)]


def letter_and_text(item: Item, letter: str) -> str:
    return f"{letter}. {option_text(item, letter)}"


def is_relative(option: str) -> bool:
    """Whether its meaning depends on the options around it, as with "Both A and B"."""
    return bool(_ABOUT_OTHER_OPTIONS.search(option))
