"""Pairs each `mcq_openended` question with its `mcq` twin, and their options with each other."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from rapidfuzz import fuzz

from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.reasoning.options import is_relative, letters, option_text
from ror_assets.reasoning.records import OptionMatch
from ror_assets.templating import render
from ror_assets.vlm.interface import Choice, Probabilities

# TAR's reworded twins score 77 or more.
_LEAST_STEM_LIKENESS = 60
_NO_MATCH = "None of these."


def _plain(text: str) -> str:
    """Drops only what cannot carry meaning: case, spacing and a closing stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".?! ")


def _options(item: Item) -> list[str]:
    return [_plain(option) for option in item.canonical_options]


def find_twin(item: Item, siblings: Sequence[Item]) -> Item | None:
    """The closed question, among those on the same video, that this explained multiple-choice question repeats."""
    task = task_of(item)
    if task.outcome != "letter" or not item.options:
        return None

    def likeness(other: Item) -> tuple[float, int, str]:
        stems = fuzz.ratio(_plain(item.canonical_stem), _plain(other.canonical_stem))
        return stems, len(set(_options(item)) & set(_options(other))), other.item_id

    twin = max((other for other in siblings if other.task == task.twin and other.options), key=likeness, default=None)
    return twin if twin and likeness(twin)[0] >= _LEAST_STEM_LIKENESS else None


def match_by_text(closed: Item, letter: str, explained: Item) -> OptionMatch | None:
    """Only the same option to the same question. One changed word can swap the vehicles' roles."""
    if _plain(closed.canonical_stem) != _plain(explained.canonical_stem):
        return None
    ours, theirs = _options(closed), _options(explained)
    if ours == theirs:
        return OptionMatch(letter, letter, "text")
    option = ours[letters(closed).index(letter)]
    if option not in theirs or is_relative(option_text(closed, letter)):
        return None
    return OptionMatch(letter, letters(explained)[theirs.index(option)], "text")


@dataclass(frozen=True)
class TwinQuestion:
    """Asks the model which option of `explained` means what `letter` means in `closed`."""

    closed: Item
    letter: str
    explained: Item

    @property
    def _unclaimed(self) -> list[str]:
        """The letters that the text has not already given to another option."""
        matches = (match_by_text(self.closed, letter, self.explained) for letter in letters(self.closed))
        claimed = {match.open_letter for match in matches if match}
        return [letter for letter in letters(self.explained) if letter not in claimed]

    @property
    def choices(self) -> tuple[Choice, ...]:
        """The options forwards and backwards, so that a liking for one position cancels."""
        options = [option_text(self.explained, letter) for letter in self._unclaimed]
        if not options or is_relative(option_text(self.closed, self.letter)):
            return ()
        options.append(_NO_MATCH)
        names = tuple(ascii_uppercase[: len(options)])
        return tuple(
            Choice(
                render(
                    "reasoning/judge/prompts/twin.jinja",
                    closed_stem=self.closed.stem,
                    answer=option_text(self.closed, self.letter),
                    open_stem=self.explained.stem,
                    options=zip(names, shown, strict=False),
                ),
                names,
            )
            for shown in (options, options[::-1])
        )

    def match(self, results: Sequence[Probabilities], confidence: float) -> OptionMatch | None:
        forwards, backwards = results or (None, None)
        if not (forwards and backwards):
            return None
        for letter, one, other in zip(self._unclaimed, forwards, reversed(backwards), strict=False):
            if (one + other) / 2 >= confidence:
                return OptionMatch(self.letter, letter, "model")
        return None
