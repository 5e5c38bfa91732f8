"""A form asks the same questions about every clip. Its files hold one record for each clip.

Each field becomes an item, with the id `CLIP:FIELD`. A closed field is a multiple-choice question: its answers are
letters inside the pipeline, and the field's own values in the files.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase
from typing import Any, ClassVar

from ror_assets.boards.files import Items
from ror_assets.dataset import official
from ror_assets.dataset.answers import LetterReader, as_evaluated, outcome, plain_words
from ror_assets.dataset.item_files import json_documents, json_text
from ror_assets.dataset.items import Item, RawItem
from ror_assets.dataset.limits import MAX_ANSWER_CHARACTERS, excerpt
from ror_assets.dataset.sheets import column_key, read_sheet
from ror_assets.dataset.submissions import SubmissionCheck, first_few
from ror_assets.dataset.tasks import SHAPES, Task, task_of, tasks_of
from ror_assets.errors import RorError
from ror_assets.files import printable, write_text
from ror_assets.progress import notice
from ror_assets.project.settings.inputs import Columns

_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_NO_VALUE = "?"
"""Stands for a value that the field does not have, so that it is not taken for an option's letter."""


@dataclass(frozen=True)
class _Record:
    place: str
    cells: dict[str, str]
    """By `column_key`."""
    names: tuple[str, ...] = ()
    """As a JSON file spells them."""


@dataclass(frozen=True)
class FormFiles:
    """A JSON list of objects, or a CSV. `clip` names the clip, and `prefix` comes before each field's name."""

    suffix: ClassVar[str] = ".json"

    clip: str = "clip_name"
    prefix: str = "answer_"
    letter: LetterReader = official.letter

    @property
    def key(self) -> str:
        return self.clip

    def read_items(self, path: Path, tasks: Mapping[str, Task], need_answers: bool, **_: Any) -> list[RawItem]:
        """A folder of clips stands for their empty forms."""
        records = _empty_forms(path) if path.is_dir() else self._records(path)
        items = [
            RawItem(
                f"{clip}:{task.name}",
                clip,
                task.name,
                _question(task),
                self._gold(path, record, task),
                definition=task,
                group=record.cells.get("group", ""),
                file=printable(path.name),
                place=record.place,
            )
            for clip, record in records.items()
            for task in tasks.values()
        ]
        blank = [item.item_id for item in items if not item.answer]
        if need_answers and len(blank) == len(items):
            raise RorError(
                f"{path}: no form is filled in, and gold answers are needed here. Give fields such as "
                f"{self.prefix}{items[0].task}. If these are test clips, give them with --test."
            )
        if need_answers and blank:
            notice(f"{path}: {len(blank):,} fields have no answer, and are left out: {first_few(blank)}.")
        return [item for item in items if item.answer or not need_answers]

    def holds_items(self, path: Path, file: Path, columns: Columns) -> bool:
        return file.exists() and path.exists() and file.samefile(path)

    def read_submission(self, path: Path, items: Items) -> dict[str, str]:
        records = self._records(path)
        if unknown := [item.item_id for item, value in self._values(records, items) if _is_unknown(item, value)]:
            notice(f"{path}: values that their field does not have, in this spelling, are wrong: {first_few(unknown)}.")
        return {item.item_id: _as_answer(item, value) for item, value in self._values(records, items)}

    def write_submission(self, path: Path, items: Items, answers: Mapping[str, str]) -> None:
        self._write(path, {item: _as_value(item, answers[item.item_id]) for item in items})

    def check_submission(self, path: Path, items: Items) -> SubmissionCheck:
        try:
            records = self._records(path)
        except RorError as error:
            return SubmissionCheck(errors=(str(error),))
        clips = dict.fromkeys(item.video_id for item in items)
        errors, warnings = [], []
        if missing := [clip for clip in clips if clip not in records]:
            errors.append(f"no form for {len(missing):,} of {len(clips):,} clips: {first_few(missing)}. Add them.")
        if extra := [excerpt(clip, 40) for clip in records if clip not in clips]:
            warnings.append(f"forms for clips that are not asked about will be ignored: {first_few(extra)}.")
        faults: dict[str, list[str]] = {}
        for item, value in self._values(records, items):
            if not value or not (task_of(item).is_open or as_evaluated(item, _as_answer(item, value))):
                faults.setdefault(item.task, []).append(f"{item.video_id} ({excerpt(value, 30)!r})")
        for name, task in tasks_of(items).items():
            if all(self._cell(record, task) is None for record in records.values()):
                errors.append(f"no form has the field {self.prefix}{name}. Add it to each.")
            elif name in faults:
                warnings.append(
                    f"{self.prefix}{name} will score nothing in {first_few(faults[name])}. Write {_shape(task)}."
                )
        return SubmissionCheck(*(tuple(f"{path}: {message}" for message in kind) for kind in (errors, warnings)))

    def copy_submission(self, path: Path, items: Items, out: Path) -> None:
        values = self._values(self._records(path), items)
        self._write(out, {item: _meant(task_of(item), value) or value for item, value in values})

    def needs_copy(self, path: Path, items: Items) -> str | None:
        keys, records = {self.clip, *(self.prefix + item.task for item in items)}, self._records(path)
        values = self._values(records, items)
        respelt = any(_is_unknown(item, value) and _meant(task_of(item), value) for item, value in values)
        # The board's reader takes nothing else, and no byte-order mark.
        is_list = path.read_bytes().lstrip().startswith(b"[")
        if is_list and keys <= {name for record in records.values() for name in record.names} and not respelt:
            return None
        return "a JSON list, with each field and value spelt as the board spells it"

    def _write(self, path: Path, values: Mapping[Item | RawItem, str]) -> None:
        forms: dict[str, dict[str, str]] = {}
        for item, value in values.items():
            forms.setdefault(item.video_id, {self.clip: item.video_id})[self.prefix + item.task] = value
        write_text(path, json.dumps(list(forms.values()), indent=1, ensure_ascii=False) + "\n")

    def _values(self, records: Mapping[str, _Record], items: Items) -> Iterator[tuple[Item | RawItem, str]]:
        for item in items:
            if record := records.get(item.video_id):
                yield item, self._cell(record, task_of(item)) or ""

    def _cell(self, record: _Record, task: Task) -> str | None:
        return record.cells.get(column_key(self.prefix + task.name), record.cells.get(task.name))

    def _gold(self, path: Path, record: _Record, task: Task) -> str:
        value = self._cell(record, task) or ""
        if not value or task.is_open:
            return value
        if task.values and (meant := _meant(task, value)):
            return ascii_uppercase[task.values.index(meant)]
        item = RawItem("", "", task.name, task.question, definition=task)
        if not task.values and (read := as_evaluated(item, value) or outcome(item, value)):
            return read
        raise RorError(
            f"{path}, {record.place}: {self.prefix}{task.name} is {excerpt(value, 40)!r}. Write {_shape(task)}."
        )

    def _records(self, path: Path) -> dict[str, _Record]:
        records: dict[str, _Record] = {}
        for record in self._rows(path):
            clip = record.cells.get(column_key(self.clip), "")
            if not clip:
                raise RorError(f"{path}, {record.place}: {self.clip} is missing or empty. Fill it in.")
            if clip in records:
                raise RorError(
                    f"{path}: {excerpt(clip, 40)} is repeated ({records[clip].place} and {record.place}). "
                    "Keep one form for each clip."
                )
            if any(len(cell) > MAX_ANSWER_CHARACTERS for cell in record.cells.values()):
                raise RorError(
                    f"{path}, {record.place}: a field is over the limit of {MAX_ANSWER_CHARACTERS:,} characters."
                )
            records[clip] = record
        if not records:
            raise RorError(f"{path} holds no forms. Give one for each clip, with its {self.clip}.")
        return records

    def _rows(self, path: Path) -> Iterator[_Record]:
        if (text := json_text(path)) is None:
            for row in read_sheet(path, (self.clip,)):
                yield _Record(row.place, {column_key(key): cell for key, cell in row.cells.items()})
            return
        documents = json_documents(path, text)
        forms = documents.get(None, list(documents.values()))
        if not isinstance(forms, list):
            raise RorError(f'{path}: the JSON must be a list of forms, such as [{{"{self.clip}": ...}}].')
        for number, form in enumerate(forms, start=1):
            if not isinstance(form, dict):
                raise RorError(f'{path}, form {number}: a form must be an object, such as {{"{self.clip}": ...}}.')
            yield _Record(f"form {number}", {column_key(key): _text(one) for key, one in form.items()}, tuple(form))


def _empty_forms(folder: Path) -> dict[str, _Record]:
    from ror_assets.video.library import list_videos

    if not (clips := list_videos([folder])):
        raise RorError(f"{folder} holds no videos. Give a file of forms, or the folder of the clips.")
    return {Path(os.path.relpath(path, folder)).as_posix(): _Record("", {}) for path in clips.values()}


def _text(value: Any) -> str:
    # pandas writes an empty cell as NaN, and the whole numbers in its column as 3.0.
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _question(task: Task) -> str:
    options = zip(ascii_uppercase, task.options or task.values, strict=False)
    return "\n".join([task.question, *(f"{letter}. {option}" for letter, option in options)])


def _shape(task: Task) -> str:
    return f"one of {', '.join(task.values)}" if task.values else SHAPES.get(str(task.outcome), "an answer")


def _meant(task: Task, value: str) -> str | None:
    """The field's value that this is, but for case, spacing and punctuation, or a number's spelling."""

    def squeezed(text: str) -> str | float:
        if _NUMBER.fullmatch(text):
            return float(text)
        return plain_words(text).replace("_", "").replace(" ", "")

    alike = [known for known in task.values if squeezed(known) == squeezed(value)]
    return value if value in task.values else alike[0] if value and len(alike) == 1 else None


def _is_unknown(item: Item | RawItem, value: str) -> bool:
    values = task_of(item).values
    return bool(value and values) and value not in values


def _as_answer(item: Item | RawItem, value: str) -> str:
    if _is_unknown(item, value):
        return _NO_VALUE
    values = task_of(item).values
    return ascii_uppercase[values.index(value)] if value and values else value


def _as_value(item: Item | RawItem, answer: str) -> str:
    values = task_of(item).values
    letter = outcome(item, answer) if values else None
    return values[ascii_uppercase.index(letter)] if letter else answer
