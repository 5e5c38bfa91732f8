"""Brings each layout of a file of questions to one: a record for each question, with its options in its text."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ror_assets.dataset import limits
from ror_assets.dataset.chats import one_video, reply_fields, turns_of, without_placeholders
from ror_assets.dataset.columns import by_key, is_empty, key_of, known_fields
from ror_assets.dataset.item_files import Entry
from ror_assets.dataset.item_ids import SPREADSHEET_FIX, is_rounded
from ror_assets.dataset.items import RawItem
from ror_assets.dataset.option_fields import Options, first_number, options_in
from ror_assets.dataset.questions import parse_question
from ror_assets.dataset.tasks import Task, definition_for, task_of
from ror_assets.dataset.video_paths import shared_root, whole_path
from ror_assets.dataset.wording import task_by_answer, task_by_wording
from ror_assets.errors import RorError
from ror_assets.files import printable
from ror_assets.progress import notice
from ror_assets.project.settings.inputs import Columns

_LONGEST = {"question": limits.MAX_QUESTION_CHARACTERS} | dict.fromkeys(
    ("answer", "reasoning", "other_reasoning"), limits.MAX_ANSWER_CHARACTERS
)
_TRUTH_VALUES = {"true": "Yes", "1": "Yes", "1.0": "Yes", "false": "No", "0": "No", "0.0": "No"}


@dataclass(frozen=True)
class Read:
    item: RawItem
    """Its id is empty unless the file has an `item_index`."""
    other_id: str = ""
    """An id under another name, which may not be unique: NExT-QA counts `qid` within each video."""
    options: Options | None = None
    task_was_told: bool = False
    """The file names no task, so the question and its answer told it."""


@dataclass(frozen=True)
class Problem:
    place: str
    text: str


def read_items(
    file: Path, entries: Sequence[Entry], tasks: Mapping[str, Task], columns: Columns
) -> list[Read | Problem]:
    results: list[Read | Problem] = []
    root = shared_root(by_key(entry.fields) for entry in entries)
    for entry in entries:
        try:
            results += _questions(file, entry, tasks, columns, root)
        except RorError as error:
            results.append(Problem(entry.place, str(error)))
    good = [one for one in results if isinstance(one, Read)]
    if told := Counter(one.item.task for one in good if one.task_was_told):
        counts = ", ".join(f"{count:,} as {task}" for task, count in told.most_common())
        notice(f"{file} names no task, so its questions are read by their form: {counts}. task_type overrules this.")
    first: int | None = columns.first_option
    if first is None:
        first, is_sure = first_number(
            [(one.options, one.item.answer) for one in good if one.options and one.item.answer]
        )
        if not is_sure:
            notice(
                f"{file}: the answers are read as options' numbers from {first}, though the file does not show where "
                "they start. Set `columns.first_option` to 0 or 1 in ror.yaml, or write letters."
            )
    return [_lettered(one, first) if isinstance(one, Read) else one for one in results]


def _lettered(read: Read, first: int | None) -> Read | Problem:
    if read.options is None or not read.item.answer.strip():
        return read
    try:
        letter = read.options.letter(read.item.answer, first)
    except RorError as error:
        return Problem(read.item.place, str(error))
    return replace(read, item=replace(read.item, answer=letter))


def _questions(file: Path, entry: Entry, tasks: Mapping[str, Task], columns: Columns, root: str) -> Iterator[Read]:
    keyed = by_key(entry.fields, columns)
    fields, turns = known_fields(keyed, columns), turns_of(keyed)
    task = _named_task(file, entry, fields, tasks)
    # In TAR's own layout, further columns are the user's notes. A project's table is the exception.
    if task and {"videoid", "question"} <= keyed.keys() and not limits.is_parquet(file):
        fields = {name: value for name, value in fields.items() if not name.startswith("other_")}
    else:
        if isinstance(reply := fields.get("answer"), str) and "<" in reply:
            fields |= reply_fields(reply)
        if isinstance(video := fields.get("video_id"), str | int) and not is_empty(video):
            fields["video_id"] = whole_path(str(video), keyed, root)
    if "question" not in keyed and "instruction" in keyed and not is_empty(keyed.get("input")):
        fields["question"] = f"{_text(fields, 'question')}\n{keyed['input']}"
    options = options_in(keyed, columns) if task is None or task.outcome == "letter" else None
    named = _text(fields, "task_type").strip() or entry.file_task
    # Benchmarks with options in fields use `task_type` for a topic, such as "Counting".
    if named and not task and not options:
        raise RorError(
            f"the task {limits.excerpt(named, 40)!r} is unknown. Set task_type to one of {', '.join(tasks)}."
        )
    for number, turn in enumerate(turns or [{}], start=1):
        read = _read(fields | turn, task, options, tasks)
        item = replace(read.item, file=printable(file.name), place=entry.place)
        if number > 1:
            item = replace(
                item, place=f"{entry.place}, turn {number}", item_id=item.item_id and f"{item.item_id}-{number}"
            )
            read = replace(read, other_id=read.other_id and f"{read.other_id}-{number}")
        yield replace(read, item=item)


def _read(fields: dict[str, Any], named: Task | None, options: Options | None, tasks: Mapping[str, Task]) -> Read:
    fields["video_id"] = one_video(fields.get("video_id"))
    question, answer = _text(fields, "question"), _text(fields, "answer")
    if "<video>" in question:
        question = without_placeholders(question)
    if options and question.strip() and len(parse_question("mcq", question)[1]) != len(options.texts):
        question = _text({"question": "\n".join([question.strip(), *options.lines()])}, "question")
    if not named and answer.lower() in _TRUTH_VALUES and task_by_wording(question) == "bcq":
        answer = _TRUTH_VALUES[answer.lower()]
    task = named or _told_task(question, answer, tasks)
    item = RawItem(
        item_id=_text(fields, "item_index").strip(),
        video_id=_text(fields, "video_id").strip().removeprefix("file://").replace("\\", "/").removeprefix("./"),
        task=task.name,
        question=question,
        answer=answer,
        reasoning=_text(fields, "reasoning") or _text(fields, "other_reasoning"),
        definition=definition_for(task),
        group=_text(fields, "group").strip(),
    )
    if is_rounded(item.item_id) or (item.item_id and isinstance(fields["item_index"], float)):
        raise RorError(f"item_index {item.item_id} was turned into a number. {SPREADSHEET_FIX}")
    if item.video_id == "#NAME?":
        raise RorError("a spreadsheet took video_id for a formula and saved #NAME?. Restore it, formatted as Text.")
    other_id = fields.get("other_id")
    usable = isinstance(other_id, str | int) and len(str(other_id)) <= limits.MAX_NAME_CHARACTERS
    return Read(item, str(other_id).strip() if usable else "", options, task_was_told=not (named or options))


def _text(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    if is_empty(value):
        return ""
    if name == "answer" and isinstance(value, dict) and {"start", "end"} <= value.keys():
        value = json.dumps(value)
    if isinstance(value, bool | list | dict):
        shown = limits.excerpt(json.dumps(value, default=str), 40)
        raise RorError(f"{name.removeprefix('other_')} is {shown}, and must be text. Write it as a string.")
    text, longest = str(value), _LONGEST.get(name, limits.MAX_NAME_CHARACTERS)
    if len(text) > longest:
        raise RorError(f"{name} has {len(text):,} characters, and the limit is {longest:,}. Shorten it.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _named_task(file: Path, entry: Entry, fields: Mapping[str, Any], tasks: Mapping[str, Task]) -> Task | None:
    own = _text(fields, "task_type").strip()
    for name in [own] if own else [entry.file_task, entry.sheet, file.stem, str(fields.get("other_task"))[:100]]:
        if task := tasks.get(name) or next((task for key, task in tasks.items() if key_of(key) == key_of(name)), None):
            return task
    return None


def _told_task(question: str, answer: str, tasks: Mapping[str, Task]) -> Task:
    if task := tasks.get(task_by_answer(question, answer)):
        return task
    raise RorError(f"no task is given. Set task_type to one of {', '.join(tasks)}.")


def lacks_options(item: RawItem) -> bool:
    """A model would be asked for a letter without seeing any."""
    return task_of(item).outcome == "letter" and not parse_question(task_of(item), item.question)[1]
