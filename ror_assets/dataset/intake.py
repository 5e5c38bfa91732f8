"""Reads annotations and test questions from a file or a folder, and gives each item a lasting id."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ror_assets.dataset import limits
from ror_assets.dataset.columns import REQUIRED, key_of, rivals
from ror_assets.dataset.item_files import JSON_SUFFIXES, SHEET_SUFFIXES, Entry, NoQuestionsError, read_entries
from ror_assets.dataset.item_ids import content_id, is_rounded
from ror_assets.dataset.items import RawItem
from ror_assets.dataset.label_studio import from_label_studio
from ror_assets.dataset.layouts import Problem, Read, lacks_options, read_items
from ror_assets.dataset.tasks import TASKS, Task
from ror_assets.errors import RorError, some
from ror_assets.progress import notice
from ror_assets.project.settings.inputs import Columns

COMMON_COLUMNS = Columns()

_PROBLEMS_SHOWN = 10
_MAY_HOLD_QUESTIONS = (*limits.UNREAD_WORKBOOKS, ".parquet", ".arrow", ".feather", ".pkl", ".xml", ".gz", ".zip")


def read_annotations(path: Path, tasks: Mapping[str, Task] = TASKS, columns: Columns = COMMON_COLUMNS) -> list[RawItem]:
    """Questions with their gold answers, from a file or a folder."""
    return _read(path, tasks, columns, (*REQUIRED, "answer"))


def read_questions(path: Path, tasks: Mapping[str, Task] = TASKS, columns: Columns = COMMON_COLUMNS) -> list[RawItem]:
    """Questions that may lack answers, from a file or a folder."""
    return _read(path, tasks, columns, REQUIRED)


def read_loose_questions(path: Path, tasks: Mapping[str, Task], columns: Columns) -> list[RawItem]:
    """Questions that may also lack a video."""
    return _read(path, tasks, columns, ("question",))


def annotation_files(path: Path) -> list[Path]:
    """The file itself, or those directly in the folder. Its subfolders are left alone: one may hold the test set."""
    if not path.exists():
        raise RorError(f"{path} does not exist. Give a JSON, JSON Lines or CSV file, or a folder of them.")
    if not path.is_dir():
        return [path]
    if files := _files_in(path):
        return files
    below = [str(folder) for folder in sorted(path.iterdir()) if folder.is_dir() and _files_in(folder)]
    fix = f"Give one of its folders: {', '.join(below[:5])}." if below else "Give the folder that holds them."
    raise RorError(f"{path} has no .json, .jsonl, .csv, .tsv, .xlsx or .parquet file. {fix}")


def holds_questions(path: Path, file: Path, columns: Columns = COMMON_COLUMNS) -> bool:
    """Whether `file` is one that the questions at `path` are read from, and so must not be written to."""
    if not (file.exists() and any(map(file.samefile, annotation_files(path)))):
        return False
    try:
        read_entries(file, columns)
    except NoQuestionsError:
        return False
    return True


def _visible(folder: Path) -> list[Path]:
    # macOS and Office leave `._x.json` and `~$x.csv` beside the real files.
    return sorted(file for file in folder.iterdir() if not file.name.startswith((".", "~$")) and not file.is_dir())


def _files_in(folder: Path) -> list[Path]:
    files = _visible(folder)
    texts = [file for file in files if file.suffix.lower() in JSON_SUFFIXES + SHEET_SUFFIXES]
    # A text file of a workbook's name was saved from it. Beside text files, a table is most often a copy of them.
    books = [file for file in files if limits.is_workbook(file) and file.stem not in {text.stem for text in texts}]
    return sorted(texts + books + ([] if texts else list(filter(limits.is_parquet, files))))


def _say_what_is_left_out(folder: Path) -> None:
    files = _files_in(folder)
    read = {file.stem: file for file in files}
    for file in sorted(set(_visible(folder)) - set(files)):
        if limits.is_workbook(file):
            notice(f"Skipped {file}: {read[file.stem].name} is read in its place. Keep only the one that you edit.")
        elif file.suffix.lower() in _MAY_HOLD_QUESTIONS and file.stem not in read:
            notice(f"Skipped {file}. If it holds questions, save them as CSV, JSON or .xlsx.")


def _read(path: Path, tasks: Mapping[str, Task], columns: Columns, needed: Sequence[str]) -> list[RawItem]:
    good: list[Read] = []
    problems: list[str] = []
    first_seen: dict[str, str] = {}
    if path.is_dir():
        _say_what_is_left_out(path)
    for file in annotation_files(path):
        for one in _read_file(file, tasks, columns, file != path, needed):
            if isinstance(one, Problem):
                problems.append(f"{file}, {one.place}: {one.text}")
            elif problem := _problem(one.item, place := f"{file}, {one.item.place}", first_seen, needed):
                problems.append(f"{place}: {problem}")
            else:
                good.append(one)
            if len(problems) > _PROBLEMS_SHOWN:
                raise RorError("\n".join([*problems[:_PROBLEMS_SHOWN], "More items have problems."]))
    if problems:
        raise RorError("\n".join(problems))
    if not good:
        raise RorError(f"{path} holds no questions. Each needs a video_id and a question.")
    items = _with_ids(path, good)
    if bare := list(filter(lacks_options, items)):
        notice(
            f"{path}: no options were found in {len(bare):,} multiple-choice questions, such as "
            f"{limits.excerpt(bare[0].question, 60)!r}. Write them in the question field, as 'A. ...' and 'B. ...', "
            "or name their columns with `columns.options` in ror.yaml."
        )
    return items


def _read_file(
    file: Path, tasks: Mapping[str, Task], columns: Columns, in_folder: bool, needed: Sequence[str]
) -> list[Read | Problem]:
    try:
        entries = read_entries(file, columns, [name for name in REQUIRED if name in needed])
    except NoQuestionsError:
        if not in_folder:
            raise
        notice(f"Skipped {file}: it holds no questions.")
        return []
    entries = from_label_studio(file, entries, columns)
    if "answer" in needed and 0 < len(waiting := [one.place for one in entries if one.awaits_answer]) < len(entries):
        notice(f"{file}: {len(waiting):,} tasks that were skipped or not yet answered are left out: {some(waiting)}.")
        entries = [one for one in entries if not one.awaits_answer]
    if "video_id" in needed:
        _say_what_is_in_doubt(file, entries, columns, () if "answer" in needed else ("answer", "reasoning", "group"))
    results = read_items(file, entries, tasks, columns)
    if "answer" in needed and results and all(isinstance(one, Read) and not one.item.answer for one in results):
        raise RorError(
            f"{file}: no item has an answer, and gold answers are needed here. Fill in the answer field, or name it "
            "with `columns.answer` in ror.yaml. If these are test questions, keep them apart from the annotations and "
            "give them with --test."
        )
    return results


def _say_what_is_in_doubt(file: Path, entries: Sequence[Entry], columns: Columns, optional: Sequence[str]) -> None:
    present = set(map(key_of, {name for entry in entries for name in entry.fields}))
    own = [name for field, name in columns if isinstance(name, str) and field not in optional]
    if absent := [name for name in (*own, *columns.options) if key_of(name) not in present]:
        notice(f"{file} has no column {some(absent)}, which `columns` names.")
    for field, (taken, *others) in rivals(present, columns):
        notice(
            f"{file}: {taken} is read as the {field}, and not {some(others)}. "
            f"Settle it with `columns.{field}` in ror.yaml."
        )


def _problem(item: RawItem, place: str, first_seen: dict[str, str], needed: Sequence[str]) -> str | None:
    for name in needed:
        if not getattr(item, name).strip():
            return f"{name} is missing or empty. Fill it in, or remove the item."
    if item.item_id and first_seen.setdefault(item.item_id, place) != place:
        return f"item_index {item.item_id} is also that of {first_seen[item.item_id]}. Give each item its own."
    return None


def _with_ids(path: Path, read: Sequence[Read]) -> list[RawItem]:
    """The file's own ids where it has them for all its items, and else hashes of the content."""
    ids = [one.item.item_id or one.other_id for one in read]
    if not (all(ids) and len(set(ids)) == len(ids)) or any(map(is_rounded, ids)):
        ids = [one.item.item_id for one in read]
    items = []
    copies: Counter[str] = Counter()
    for one, item_id in zip(read, ids, strict=True):
        if not item_id:
            copies[first := content_id(one.item)] += 1
            item_id = first if copies[first] == 1 else content_id(one.item, copies[first])
        items.append(replace(one.item, item_id=item_id))
    if repeats := copies.total() - len(copies):
        notice(f"{path}: {repeats:,} items repeat others word for word. All are kept; check for a file saved twice.")
    return items
