"""CSV and TSV files, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ror_assets.dataset.limits import MAX_CELL_CHARACTERS, excerpt, read_text
from ror_assets.dataset.typography import plain_form
from ror_assets.errors import RorError
from ror_assets.files import write_text

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 100
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


@dataclass(frozen=True)
class Row:
    line: int
    """The line of the file on which the row starts, counted from 1."""
    cells: dict[str, str]
    """By column: under the caller's spelling for a column it named, and under `column_key` for the others."""


class MissingColumnsError(RorError):
    """No line of the file names all the required columns."""

    def __init__(self, message: str, found: Sequence[str]) -> None:
        super().__init__(message)
        self.found = found


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    names: list[str]


def column_key(name: str) -> str:
    """One spelling for `Video ID`, `video-id`, `videoId` and `video_id`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", plain_form(name))).strip("_").lower()


def _squeezed(name: str) -> str:
    return column_key(name).replace("_", "")


def read_sheet(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """Read every row as text, without the space around each cell.

    The header is the first line that names the `required` columns. It settles the separator, so nothing is guessed.
    """
    text = read_text(path)
    header = _find_header(path, text, required)
    spelling = {_squeezed(name): name for name in (*optional, *required)}
    columns = [spelling.get(_squeezed(name)) or column_key(name) or name for name in header.names]
    for name in spelling.values():
        if columns.count(name) > 1:
            raise RorError(f"{path}, line {header.line}: two columns are named {name}. Remove or rename one.")
    needed = max((columns.index(name) + 1 for name in required), default=0)
    rows = []
    for line, written in _records(path, text, header):
        cells = _trimmed(written)
        # Files joined with `cat` repeat the header, perhaps with its byte-order mark.
        if not cells or [cells[0].lstrip("\ufeff").strip('"'), *cells[1:]] == header.names:
            continue
        if len(cells) > len(columns):
            raise RorError(
                f"{path}, line {line}: the row has {len(cells)} cells, and the header has {len(columns)}. "
                f"Put double quotes around a cell that holds {header.separator!r}, and double the quotes inside it."
            )
        if len(written) == 1 < needed:
            raise RorError(
                f"{path}, line {line}: {excerpt(cells[0])!r} is not a row of {len(columns)} cells. "
                "Delete the line if it is a note, or put double quotes around a cell that spans lines."
            )
        padded = chain(cells, [""] * (len(columns) - len(cells)))
        rows.append(Row(line, {name: cell for name, cell in zip(columns, padded, strict=True) if name}))
    return rows


def _lines(text: str) -> Iterator[str]:
    # Not `splitlines`, which also breaks at form feeds and U+2028.
    return (line.group() for line in re.finditer(r"[^\n]*\n|[^\n]+", text))


def _trimmed(cells: Sequence[str]) -> list[str]:
    """Spreadsheets pad rows with empty cells."""
    kept = [cell.strip() for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    return kept


def _find_header(path: Path, text: str, required: Sequence[str]) -> _Header:
    wanted = {_squeezed(name) for name in required}
    nearest, most = _Header(1, ",", []), (-1, -1)
    for number, line in enumerate(islice(_lines(text), _HEADER_WITHIN_LINES), start=1):
        if not line.strip() or len(line) >= MAX_CELL_CHARACTERS:
            continue
        for separator in _SEPARATORS:
            names = _trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            found = len(wanted & {_squeezed(name) for name in names})
            if found > most[0] or (number == nearest.line and (found, len(names)) > most):
                nearest, most = _Header(number, separator, names), (found, len(names))
        if most[0] == len(wanted):
            return nearest
    present = {_squeezed(name) for name in nearest.names}
    missing = [name for name in required if _squeezed(name) not in present]
    raise MissingColumnsError(
        f"{path}, line {nearest.line}: the header has no column {', '.join(missing)} "
        f"(it reads {excerpt(', '.join(nearest.names), 120)!r}). Name the columns {', '.join(required)}.",
        [column_key(name) for name in nearest.names],
    )


def _records(path: Path, text: str, header: _Header) -> Iterator[tuple[int, list[str]]]:
    body = islice(_lines(text), header.line, None)
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            yield line, cells
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters. Shorten it, or close its quote."
        else:
            problem = (
                "a cell opens with a double quote and does not end with one. Close the quote, double the quotes "
                "inside the cell, and check that the file is not cut short."
            )
        raise RorError(f"{path}, line {line}: {problem}") from error


def _csv_text(rows: Iterable[Sequence[object]]) -> str:
    lines = []
    for row in rows:
        # The writer quotes only the line breaks that its own terminator holds, so it is given both.
        buffer = io.StringIO()
        csv.writer(buffer, lineterminator="\r\n").writerow(row)
        lines.append(buffer.getvalue().removesuffix("\r\n") + "\n")
    return "".join(lines)


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file for programs: every cell exactly as given."""
    write_text(path, _csv_text(chain([header], rows)))


def write_export(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file for people: no text runs as a formula, and the byte-order mark tells Excel it is UTF-8."""
    write_text(path, "\ufeff" + _csv_text([_inert(cell) for cell in row] for row in chain([header], rows)))


def _inert(cell: object) -> object:
    if isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r"))):
        return f"'{cell}"
    return cell
