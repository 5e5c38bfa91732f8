"""Excel's workbooks, with each cell as the text that it shows."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from ror_assets.dataset.limits import MAX_WORKBOOK_MIB, check_file
from ror_assets.errors import RorError

Cells = list[tuple[int, list[str]]]
"""The rows that hold anything, each with its number."""


def place_in(sheet: str, row: int) -> str:
    return f"sheet {sheet!r}, row {row}"


def read_workbook(path: Path) -> dict[str, Cells]:
    """By the sheets' names. A formula gives the value that was saved with it."""
    sheets = {}
    with _opened(path, read_only=True, data_only=True) as book:
        for sheet in book.worksheets:
            # The size that a sheet claims takes in cells that are merely formatted, and may be wrong.
            sheet.reset_dimensions()
            rows = ((number, list(map(_shown, row))) for number, row in enumerate(sheet.iter_rows(), start=1))
            sheets[sheet.title] = [(number, cells) for number, cells in rows if any(cells)]
    return sheets


def write_edited(path: Path, copy: Path, edits: Mapping[str, Callable[[str], str]]) -> None:
    """Edit the texts of some rows, by `place_in`."""
    rows = {title: [number for number, _ in cells] for title, cells in read_workbook(path).items()}
    with _opened(path, keep_vba=path.suffix.lower() == ".xlsm") as book:
        for title, number in ((title, number) for title, numbers in rows.items() for number in numbers):
            if edit := edits.get(place_in(title, number)):
                for cell in (cell for cell in book[title][number] if cell.data_type == "s" and cell.value):
                    cell.value, cell.data_type = edit(cell.value), "s"
        book.save(copy)


@contextmanager
def _opened(path: Path, **how: bool) -> Iterator[Any]:
    # Imported late, as most commands read text alone.
    from openpyxl import load_workbook

    check_file(path)
    try:
        with ZipFile(path) as archive:
            mib = sum(part.file_size for part in archive.infolist()) / 2**20
        if mib > MAX_WORKBOOK_MIB:
            raise RorError(f"{path} unpacks to {mib:,.0f} MiB, and the limit is {MAX_WORKBOOK_MIB}. Save it as CSV.")
        # It warns of styles and extensions that it leaves out.
        with warnings.catch_warnings(action="ignore"), closing(load_workbook(path, **how)) as book:
            yield book
    except (BadZipFile, ZlibError, KeyError, ValueError, TypeError, SyntaxError, EOFError) as error:
        raise RorError(f"{path} is damaged, has a password, or is no workbook. Save it again as .xlsx.") from error


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, time | timedelta):
        return _clock(value, cell.number_format)
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value).replace("_x000D_", "").strip()


def _clock(value: time | timedelta, number_format: str) -> str:
    """Excel takes a typed `00:03` for three minutes, and shows it without seconds. So the format gives it back."""
    span = value if isinstance(value, timedelta) else datetime.combine(datetime.min, value) - datetime.min
    minutes, seconds = divmod(round(span.total_seconds(), 3), 60)
    letters, last = re.sub("[^hms]", "", number_format.lower()), f"{seconds:06.3f}".rstrip("0").rstrip(".")
    if "h" not in letters:
        return f"{minutes:02.0f}:{last}"
    return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}" + (f":{last}" if "s" in letters else "")
