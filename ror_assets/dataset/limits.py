"""The limits on users' text files, and the one place where such a file becomes text."""

from pathlib import Path
from typing import Any

from ror_assets.errors import RorError

MAX_FILE_MIB = 512
MAX_QUESTION_CHARACTERS = 20_000
MAX_ANSWER_CHARACTERS = 200_000
"""For an answer and for a trace."""
MAX_NAME_CHARACTERS = 1_000
"""For a video id and for an item id."""
MAX_CELL_CHARACTERS = 1_000_000

MAX_WORKBOOK_MIB = 128
"""Unpacked."""

UNREAD_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")


def check_file(path: Path) -> None:
    if not path.is_file():
        problem = "is a folder, and a file is needed" if path.is_dir() else "does not exist"
        raise RorError(f"{path} {problem}. Check the path.")
    if path.suffix.lower() in UNREAD_WORKBOOKS:
        raise RorError(f"{path} is a kind of workbook that is not read. Save it as .xlsx or as 'CSV UTF-8'.")
    mib = path.stat().st_size / 2**20
    if mib > MAX_FILE_MIB:
        raise RorError(f"{path} is {mib:,.0f} MiB, and the limit is {MAX_FILE_MIB} MiB a file. Split it.")


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def read_parquet(path: Path) -> list[dict[str, Any]]:
    # Imported late, as most commands read text alone.
    from ror_assets.tables import read_rows

    check_file(path)
    return list(read_rows(path, "Download or write it again."))


def read_text(path: Path) -> str:
    """The file's text, with every line ending as a line feed."""
    check_file(path)
    if is_parquet(path):
        raise RorError(f"{path} is a Parquet table, and a text file is needed here. Give the CSV or JSON file.")
    if is_workbook(path):
        raise RorError(f"{path} is a workbook, and a text file is needed here. Save its sheet as 'CSV UTF-8'.")
    fix = "Save it as UTF-8 ('CSV UTF-8' in Excel)."
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise RorError(f"{path}, line {line}: the text is not UTF-8. {fix}") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise RorError(f"{path}, line {line}: a NUL byte shows that the file is damaged or not UTF-8. {fix}")
    if not text or text.isspace():
        raise RorError(f"{path} is empty. Check that it was saved or downloaded whole.")
    return text


def excerpt(text: str, length: int = 80) -> str:
    """The start of a text on one line, for a message."""
    line = " ".join(text[: 4 * length].split())
    return line if len(line) <= length else line[: length - 3] + "..."
