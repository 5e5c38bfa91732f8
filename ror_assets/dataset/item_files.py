"""The records of a JSON, JSON Lines, CSV, Excel or Parquet file of questions, each with its place in the file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from ror_assets.dataset.columns import REQUIRED, by_key, names_of
from ror_assets.dataset.limits import excerpt, is_parquet, is_workbook, read_parquet, read_text
from ror_assets.dataset.sheets import MissingColumnsError, column_key, read_sheet
from ror_assets.errors import RorError
from ror_assets.project.settings.inputs import Columns

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SHEET_SUFFIXES = (".csv", ".tsv")
MAX_NESTING = 200
"""The JSON parser's own limit."""

_OPTIONAL = ("item_index", "video_id", "task_type", "task", "answer", "reasoning", "group")
_SIGNS_OF_QUESTIONS = {"question", "answer", "reasoning", "task_type", "video_id", "messages", "conversations"}
_OTHER_LISTS = ("questions", "annotations", "data")

Documents = dict[int | None, Any]
"""A file's JSON values by line, or its only one under None."""


class NoQuestionsError(RorError):
    """The file is well formed, but is about something else."""


@dataclass(frozen=True)
class Entry:
    place: str
    fields: dict[str, Any]
    file_task: str = ""
    """The task that the file's metadata names."""
    source: Any = None
    """The object or array in the JSON document that the fields came from."""
    sheet: str = ""
    """In a workbook. Like a file's, its name may be a task's."""
    awaits_answer: bool = False
    """The tool that it came from says that nobody has answered it yet."""


def read_entries(path: Path, columns: Columns, required: Sequence[str] = REQUIRED) -> list[Entry]:
    """With the fields that the file has, under its own names."""
    if is_parquet(path):
        return table_entries(path, read_parquet(path), columns)
    if (text := json_text(path)) is not None:
        return list(json_entries(path, json_documents(path, text), columns))
    try:
        rows = read_sheet(path, required, _OPTIONAL, names_of(columns))
    except MissingColumnsError as error:
        if "prediction" in error.found and "question" not in error.found:
            raise NoQuestionsError(
                f"{path} is a submission, and questions are needed here. Name the questions first, then the submission."
            ) from error
        message = f"{error} Or give your names for them, with `columns` in ror.yaml."
        if (_SIGNS_OF_QUESTIONS - {"video_id"}).isdisjoint(error.found):
            raise NoQuestionsError(message) from error
        raise RorError(message) from error
    return [Entry(row.place, row.cells, sheet=row.sheet) for row in rows]


def table_entries(path: Path, rows: list[dict[str, Any]], columns: Columns) -> list[Entry]:
    # A project's table of subsets holds each item in one column.
    items = [row["item"] if isinstance(row.get("item"), dict) else row for row in rows]
    if items and not _asks(items[0], columns):
        raise NoQuestionsError(
            f"{path} is a Parquet table with the columns {excerpt(', '.join(items[0]), 120)}, and holds no questions. "
            "A project's questions are in tables/raw_annotations.parquet."
        )
    return [Entry(f"row {number}", item, source=item) for number, item in enumerate(items, start=1)]


def is_tool_task(fields: dict[str, Any]) -> bool:
    """Label Studio's unit: what was shown, and what people made of it."""
    return isinstance(fields.get("data"), dict) and isinstance(fields.get("annotations"), list)


def _asks(fields: dict[str, Any], columns: Columns) -> bool:
    names = (*names_of(columns)["question"], "messages", "conversations")
    return not by_key(fields).keys().isdisjoint(by_key(dict.fromkeys(names)))


def json_text(path: Path) -> str | None:
    """The file's text, unless it is a sheet."""
    if path.suffix.lower() in SHEET_SUFFIXES or is_workbook(path):
        return None
    text = read_text(path)
    return text if path.suffix.lower() in JSON_SUFFIXES or text.lstrip().startswith(("{", "[")) else None


def json_documents(path: Path, text: str) -> Documents:
    try:
        return {None: from_json(text)}
    except ValueError as error:
        if "trailing characters" not in str(error) or not _is_json(text.lstrip().partition("\n")[0]):
            raise _not_json(f"{path}", str(error), text) from error
    documents: Documents = {}
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            if line.strip():
                # Files joined with `cat` keep each one's byte-order mark.
                documents[number] = from_json(line.removeprefix("\ufeff"))
        except ValueError as error:
            raise _not_json(f"{path}, line {number}", str(error).replace("line 1 ", ""), line) from error
    return documents


def _is_json(text: str) -> bool:
    try:
        from_json(text)
    except ValueError:
        return False
    return True


def _not_json(place: str, error: str, text: str) -> RorError:
    if "recursion limit" in error:
        return RorError(f"{place}: the JSON nests deeper than the limit of {MAX_NESTING} levels. Flatten it.")
    fix = "Check that the file is not cut short." if "EOF" in error else "Correct it there."
    if stray := re.search(r"^[ \t]*((?:```|//|/\*|#).*)", text, re.MULTILINE):
        fix = f"JSON has no comments or code fences: delete {excerpt(stray.group(1), 40)!r}."
    return RorError(f"{place}: this is not valid JSON: {error}. {fix}")


def json_entries(path: Path, documents: Documents, columns: Columns) -> Iterator[Entry]:
    if None in documents:
        yield from _document_entries(path, documents[None], "", columns)
        return
    header = _header(next(iter(documents.values())), columns)
    for number, value in documents.items():
        if isinstance(value, dict) and isinstance(value.get("items"), list):
            yield from _document_entries(path, value, f"line {number}, ", columns)
        elif header is None or value != header:
            yield _entry(path, f"line {number}", value, header)


def _document_entries(path: Path, document: Any, prefix: str, columns: Columns) -> Iterator[Entry]:
    items, task = document, ""
    if isinstance(document, dict):
        envelope = {column_key(name): value for name, value in document.items()}
        is_one = not _SIGNS_OF_QUESTIONS.isdisjoint(envelope) or _asks(document, columns) or is_tool_task(document)
        if "items" not in envelope and is_one:
            return iter([_entry(path, "line 1", document)])
        lists = (envelope.get(name) for name in _OTHER_LISTS)
        asking = (one for one in lists if isinstance(one, list) and one and isinstance(one[0], dict))
        items = envelope.get("items", next((one for one in asking if _asks(one[0], columns)), None))
        if isinstance(metadata := envelope.get("metadata"), dict):
            task = str(by_key(metadata).get("task") or "")
    if not isinstance(items, list):
        claims_questions = isinstance(document, dict) and not {"items", "format", "metadata"}.isdisjoint(document)
        raise (RorError if claims_questions else NoQuestionsError)(
            f'{path}: the JSON has no list of questions. Give {{"items": [...]}}, a list, or one question a line.'
        )
    header = _header(items[0], columns) if items else None
    numbered = enumerate(items[1:] if header else items, start=1)
    return (_entry(path, f"{prefix}item {number}", item, header, task) for number, item in numbered)


def _header(first: Any, columns: Columns) -> list[str] | None:
    """SUTD-TrafficQA writes each item as an array, under a row of names."""
    is_names = isinstance(first, list) and all(isinstance(name, str) for name in first)
    return first if is_names and _asks(dict.fromkeys(first), columns) else None


def _entry(path: Path, place: str, value: Any, header: list[str] | None = None, file_task: str = "") -> Entry:
    if header and isinstance(value, list):
        if len(value) != len(header):
            raise RorError(
                f"{path}, {place}: the row has {len(value)} values, and the header has {len(header)}. Make them equal."
            )
        return Entry(place, dict(zip(header, value, strict=True)), file_task, value)
    if not isinstance(value, dict):
        raise RorError(f'{path}, {place}: an item must be an object, such as {{"video_id": ..., "question": ...}}.')
    return Entry(place, value, file_task, value)
