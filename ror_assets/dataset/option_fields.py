"""Options that a file keeps apart from the question, in columns or in a list, and answers that point at them."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_lowercase, ascii_uppercase
from typing import Any

from ror_assets.dataset.columns import is_empty, key_of
from ror_assets.dataset.limits import MAX_QUESTION_CHARACTERS, excerpt
from ror_assets.dataset.questions import parse_question
from ror_assets.dataset.typography import plain_form
from ror_assets.errors import RorError
from ror_assets.project.settings.inputs import Columns

_LISTS = ("options", "choices", "candidates", "option", "answerchoices", "answeroptions")
_WORDS_UNDER = ("text", "choice", "option", "content", "value")
_NUMBERED = re.compile(r"(a|answer|answerchoice|ans|choice|option|opt|candidate)(\d\d?)")
_LETTERED = ("option", "choice", "answer", "opt", "")
_OWN_LETTER = re.compile(r"\(?([A-Za-z])[.):]\s*(?=\S)")
_LONE_LETTER = re.compile(r"(?:option )?\(?([a-z])[.):]?")
_WITHHELD = ("-1", "-1.0")
"""How Hugging Face's test splits write that they give no answer."""
_WHOLE = re.compile(r"(\d{1,3})(?:[.,]00?)?")


@dataclass(frozen=True)
class Options:
    slots: tuple[str, ...]
    """As the file has them. An answer's number or letter counts the empty ones too."""
    first: int | None = None
    """The number in the first column's name."""

    @property
    def texts(self) -> list[str]:
        return [text for text in self.slots if text]

    def lines(self) -> list[str]:
        return [f"{letter}. {text}" for letter, text in zip(ascii_uppercase, self.texts, strict=False)]

    def slot_spelt(self, answer: str) -> int | None:
        words = plain_form(answer).casefold()
        return next((slot for slot, text in enumerate(self.slots) if plain_form(text).casefold() == words), None)

    def letter(self, answer: str, first_number: int | None) -> str:
        """The letter of the option that an answer names. Any other answer stays as it is."""
        if answer.strip() in _WITHHELD and self.slot_spelt(answer) is None:
            return ""
        number, lone = whole_number(answer), _LONE_LETTER.fullmatch(answer.strip().lower())
        if number is not None and first_number is not None:
            slot: int | None = number - first_number
        elif lone and (ascii_lowercase.index(lone[1]) < len(self.slots) or self.slot_spelt(answer) is None):
            slot = ascii_lowercase.index(lone[1])
        elif (slot := self.slot_spelt(answer)) is None and number is None:
            mark = _OWN_LETTER.match(answer)
            if mark is None or all(self.slots):
                return answer
            # Empty slots lose their letters, so a letter before words moves up too.
            return f"{self.letter(mark[1], None)}. {answer[mark.end() :]}"
        if slot is None or not 0 <= slot < len(self.slots) or not self.slots[slot]:
            raise RorError(
                f"the answer {excerpt(answer, 20)!r} names none of the {len(self.texts)} options. Correct it, or say "
                "where the numbers start with `columns.first_option` in ror.yaml."
            )
        return ascii_uppercase[sum(map(bool, self.slots[:slot]))]


def whole_number(answer: str) -> int | None:
    """`2.0` is how pandas saves a column with gaps."""
    return int(found[1]) if (found := _WHOLE.fullmatch(answer.strip())) else None


def options_in(keyed: Mapping[str, Any], columns: Columns) -> Options | None:
    names, first = _option_keys(tuple(keyed), columns)
    values = _listed(keyed[names[0]]) if len(names) == 1 else [keyed[name] for name in names]
    slots = list(map(_option_text, values))
    if len(slots) > len(ascii_uppercase):
        raise RorError(f"there are {len(slots)} options, and the limit is {len(ascii_uppercase)}. Remove some.")
    marks = [_OWN_LETTER.match(text) for text in slots]
    in_order = zip(slots, marks, ascii_uppercase, strict=False)
    if all(not text or (mark and mark[1].upper() == letter) for text, mark, letter in in_order):
        slots = [text[mark.end() :] if mark else text for text, mark in zip(slots, marks, strict=True)]
    return Options(tuple(slots), first) if sum(map(bool, slots)) >= 2 else None


def _option_text(value: Any) -> str:
    text = next((value[key] for key in _WORDS_UNDER if key in value), value) if isinstance(value, dict) else value
    if isinstance(text, dict | list):
        raise RorError(f"the option {excerpt(str(value), 40)} is no text. Write it as a string.")
    return "" if is_empty(text) else " ".join(str(text).split())


@lru_cache(maxsize=256)
def _option_keys(keys: tuple[str, ...], columns: Columns) -> tuple[list[str], int | None]:
    if own := [key for key in map(key_of, columns.options) if key in keys]:
        return own, None
    if listed := [key for key in _LISTS if key in keys]:
        return listed[:1], None
    numbered: dict[str, dict[int, str]] = {}
    for found in filter(None, map(_NUMBERED.fullmatch, keys)):
        numbered.setdefault(found[1], {})[int(found[2])] = found[0]
    for series in numbered.values():
        if len(series) > 1:
            return [series[number] for number in sorted(series)], min(series)
    for prefix in _LETTERED:
        count = next((n for n, letter in enumerate(ascii_lowercase) if prefix + letter not in keys), 26)
        if count > 1:
            return [prefix + letter for letter in ascii_lowercase[:count]], None
    return [], None


def _listed(value: Any) -> Sequence[Any]:
    """A sheet's cell holds a list as JSON or Python prints it, or options with letters, bars or lines between."""
    if isinstance(value, str) and value.startswith(("[", "{")) and len(value) <= MAX_QUESTION_CHARACTERS:
        try:
            # NumPy prints a list without commas, and Python would read its texts as one.
            value = ast.literal_eval(re.sub(r"""(?<=[^\\,\[\s]['"])\s+(?=['"])""", ", ", value))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
            raise RorError(f'the options {excerpt(value, 40)!r} are no list. Write them as ["...", "..."].') from error
    if isinstance(value, dict) and isinstance(value.get("text"), list):
        return value["text"]
    if isinstance(value, dict):
        return [value[key] for key in sorted(value, key=lambda key: (len(str(key)), str(key)))]
    if isinstance(value, str):
        parts = re.split(r"\n|\|", value)
        return parts if len(parts) > 1 else parse_question("mcq", value)[1]
    return value if isinstance(value, list) else []


def first_number(answered: Sequence[tuple[Options, str]]) -> tuple[int | None, bool]:
    """The number that a file's answers give to the first option, and whether that is sure. None if they give none."""
    answered = [(options, answer) for options, answer in answered if answer.strip() not in _WITHHELD]
    numbers = [whole_number(answer) for _, answer in answered]
    named_from = {options.first for options, _ in answered}
    # "How many?" has numbers for options, and its answer may be the option itself.
    all_spelt = all(options.slot_spelt(answer) is not None for options, answer in answered)
    if 2 * numbers.count(None) >= len(numbers) or (all_spelt and (None in numbers or named_from != {0})):
        return None, True
    if 0 in numbers or named_from == {0}:
        return 0, True
    if any(number == len(options.slots) for number, (options, _) in zip(numbers, answered, strict=True)):
        return 1, True
    return int(named_from == {1}), False
