"""Submission files: `item_index,prediction`."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase

from ror_assets.dataset import official
from ror_assets.dataset.answers import LetterReader, as_evaluated, is_blank, options_of, outcome
from ror_assets.dataset.item_ids import SPREADSHEET_FIX, is_rounded, taken_for_numbers
from ror_assets.dataset.items import Item, RawItem
from ror_assets.dataset.limits import excerpt, is_parquet, read_text
from ror_assets.dataset.sheets import read_sheet, write_sheet
from ror_assets.dataset.tasks import task_of
from ror_assets.errors import RorError, some

COLUMNS = ("item_index", "prediction")

_IN_TABLES = {"item_index": ["item_id"], "prediction": ["answer"]}
"""Their names in a project's tables of candidates and verdicts."""
_IDS_SHOWN = 10
# The two ways in which people stop a spreadsheet from taking an id for a number.
_KEPT_AS_TEXT = re.compile(r"""'(.+)|="(.+)\"""")
_FORMULA_ERRORS = {"#NAME?", "#VALUE!", "#REF!", "#ERROR!"}
_ADVICE = {
    "yes_no": "Start each with Yes or No.",
    "letter": "Write the option's letter alone.",
    "interval": 'Write {"start": "MM:SS.cc", "end": "MM:SS.cc"}.',
    "number": "Write the number alone.",
    "date": "Write YYYY-MM-DD.",
    "time": "Write HH:MM:SS.",
}


@dataclass(frozen=True)
class SubmissionCheck:
    errors: tuple[str, ...] = ()
    """What would make the official evaluator refuse the file or crash."""
    warnings: tuple[str, ...] = ()
    """What it would accept at a cost to the score."""
    remarks: tuple[str, ...] = ()
    """What it would read rightly, but is worth knowing. A run does not stop for these."""


def write_submission(path: Path, predictions: Mapping[str, str]) -> None:
    write_sheet(path, COLUMNS, predictions.items())


def read_submission(path: Path, item_ids: Collection[str] = ()) -> dict[str, str]:
    """Predictions by item. With the expected `item_ids`, ids that a spreadsheet changed are recognised."""
    known = set(item_ids)
    by_lower_case = {item_id.lower(): item_id for item_id in item_ids}
    predictions: dict[str, str] = {}
    lines: dict[str, list[int]] = defaultdict(list)
    for row in read_sheet(path, COLUMNS, ("item_id", "answer"), _IN_TABLES if is_parquet(path) else None):
        item_id = row.cell("item_index", "item_id")
        if not item_id:
            raise RorError(f"{path}, line {row.line}: item_index is empty. Fill it in, or delete the row.")
        if item_id not in known:
            if protected := _KEPT_AS_TEXT.fullmatch(item_id):
                item_id = protected.group(1) or protected.group(2)
            item_id = by_lower_case.get(item_id.lower(), item_id)
        predictions[item_id] = row.cell("prediction", "answer")
        lines[item_id].append(row.line)
    _refuse_changed_ids(path, lines, known)
    if repeated := {item_id: places for item_id, places in lines.items() if len(places) > 1}:
        where = [f"{item_id} (lines {places[0]} and {places[1]})" for item_id, places in repeated.items()]
        raise RorError(f"{path}: {_count(where, 'item')} repeated: {first_few(where)}. Keep one row for each item.")
    return predictions


def _refuse_changed_ids(path: Path, lines: Mapping[str, Sequence[int]], known: set[str]) -> None:
    unknown = [item_id for item_id in lines if item_id not in known]
    originals = taken_for_numbers(unknown, sorted(known - lines.keys()))
    changed = [
        f"{item_id} (line {lines[item_id][0]}, "
        + (f"was {originals[item_id]})" if item_id in originals else "scientific notation)")
        for item_id in unknown
        if item_id in originals or is_rounded(item_id)
    ]
    if changed:
        raise RorError(
            f"{path}: item_index was turned into a number, losing digits or leading zeros: {first_few(changed)}. "
            f"{SPREADSHEET_FIX}"
        )


def check_submission(
    questions: Sequence[RawItem | Item], path: Path, letter: LetterReader = official.letter
) -> SubmissionCheck:
    item_ids = {item.item_id for item in questions}
    try:
        predictions = read_submission(path, item_ids)
    except RorError as error:
        return SubmissionCheck(errors=(str(error),))
    errors, warnings = [], []
    if missing := [item.item_id for item in questions if item.item_id not in predictions]:
        errors.append(f"{_count(missing, 'item')} missing: {first_few(missing)}. Add a row for every question.")
    answered = [(item, predictions[item.item_id]) for item in questions if item.item_id in predictions]
    if blank := [item.item_id for item, text in answered if task_of(item).is_open and is_blank(item, text)]:
        errors.append(
            f"{_count(blank, 'open answer')} blank (or a word such as None or N/A, which loads as blank), and the "
            f"official evaluator crashes on that: {first_few(blank)}. Write a sentence for each."
        )
    if extra := [excerpt(item_id, 40) for item_id in predictions if item_id not in item_ids]:
        warnings.append(f"{_count(extra, 'extra row')} for no test question, and will be ignored: {first_few(extra)}.")
    if formulas := [item.item_id for item, text in answered if text in _FORMULA_ERRORS]:
        warnings.append(
            f"{_count(formulas, 'answer')} a spreadsheet's formula error, such as #NAME?: {first_few(formulas)}. "
            "Restore the text from the original file."
        )
    warnings += _closed_answer_warnings(answered, letter)
    return SubmissionCheck(*(tuple(f"{path}: {message}" for message in kind) for kind in (errors, warnings)))


def _closed_answer_warnings(answered: Sequence[tuple[RawItem | Item, str]], letter: LetterReader) -> list[str]:
    unreadable, misread = defaultdict(list), defaultdict(list)
    for item, text in answered:
        if task_of(item).is_open:
            continue
        read, meant = as_evaluated(item, text, letter), outcome(item, text)
        if read is None or (meant is None and _is_no_option(item, read)):
            unreadable[task_of(item)].append(item.item_id)
        elif meant is not None and read != meant:
            misread[task_of(item)].append(f"{item.item_id} ({excerpt(text, 50)!r} reads as {read})")
    problems = {"unreadable to": unreadable, "read otherwise than it seems meant by": misread}
    return [
        f"{_count(found, f'{task.name} answer')} {problem} the official parser: {first_few(found)}. "
        + _ADVICE[str(task.outcome)]
        for problem, by_task in problems.items()
        for task, found in by_task.items()
    ]


def _is_no_option(item: RawItem | Item, read: str) -> bool:
    return task_of(item).outcome == "letter" and read not in ascii_uppercase[: max(4, len(options_of(item)))]


def is_plain(path: Path, predictions: Mapping[str, str]) -> bool:
    """Whether a reader that knows only commas and the exact header, as the official one does, finds the same rows."""
    if is_parquet(path):
        return False
    try:
        rows = list(csv.DictReader(io.StringIO(read_text(path).lstrip("\n"))))
    except csv.Error:
        return False
    found = [(row.get("item_index"), (row.get("prediction") or "").strip()) for row in rows]
    return found == list(predictions.items())


def _count(things: Sequence[str], noun: str) -> str:
    return f"1 {noun} is" if len(things) == 1 else f"{len(things):,} {noun}s are"


def first_few(things: Sequence[str]) -> str:
    return some(things, _IDS_SHOWN)
