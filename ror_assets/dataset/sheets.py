"""CSV and TSV files and workbooks, as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path

from ror_assets.dataset.limits import MAX_CELL_CHARACTERS, excerpt, is_parquet, is_workbook, read_parquet, read_text
from ror_assets.dataset.typography import plain_form
from ror_assets.dataset.workbooks import Cells, place_in, read_workbook
from ror_assets.errors import RorError, some
from ror_assets.files import write_text
from ror_assets.progress import notice

Aliases = Mapping[str, Sequence[str]]
"""Other names that a column may have."""
CellEdit = Callable[[str], str]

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
    sheet: str = ""
    """Its sheet, if the file is a workbook."""

    @property
    def place(self) -> str:
        return place_in(self.sheet, self.line) if self.sheet else f"line {self.line}"

    def cell(self, *names: str) -> str:
        """That of the first of these columns which the file has."""
        return next(self.cells[name] for name in names if name in self.cells)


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


def read_sheet(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), aliases: Aliases | None = None
) -> list[Row]:
    """Read every row as text, without the space around each cell.

    The header is the first line that names the `required` columns, or one of the `aliases` of each. It settles the
    separator, so nothing is guessed.
    """
    wanted = _wanted(required, aliases)
    if is_parquet(path):
        return _table_rows(path, wanted, optional)
    if is_workbook(path):
        return _workbook_rows(path, wanted, optional)
    text = read_text(path)
    header = _find_header(path, text, wanted)
    columns = _columns(f"{path}, line {header.line}", header.names, (*optional, *required))
    needed = max((_place_of(names, header.names) + 1 for names in wanted.values()), default=0)
    rows = []
    for line, _, written in _records(path, text, header):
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


def edited_sheet(path: Path, required: Sequence[str], aliases: Aliases, edits: Mapping[int, CellEdit]) -> str:
    """The file's text with the cells of some rows edited, by the line that each starts on. All else stays as it is."""
    text = read_text(path)
    header, lines = _find_header(path, text, _wanted(required, aliases)), list(_lines(text))
    for first, after, cells in _records(path, text, header):
        if first in edits:
            lines[first - 1 : after - 1] = [""] * (after - first)
            lines[first - 1] = _csv_text([list(map(edits[first], cells))], header.separator)
    return "".join(lines)


def _wanted(required: Sequence[str], aliases: Aliases | None) -> dict[str, set[str]]:
    return {name: set(map(_squeezed, (name, *(aliases or {}).get(name, ())))) for name in required}


def _place_of(names: set[str], header: Sequence[str]) -> int:
    """The first column that has one of these names, or -1."""
    return next((place for place, name in enumerate(header) if _squeezed(name) in names), -1)


def _spelt(header: Sequence[str], known: Sequence[str]) -> list[str]:
    spelling = {_squeezed(name): name for name in known}
    return [spelling.get(_squeezed(name)) or column_key(name) or name for name in header]


def _columns(place: str, header: Sequence[str], known: Sequence[str]) -> list[str]:
    columns = _spelt(header, known)
    if repeated := [name for name in known if columns.count(name) > 1]:
        raise RorError(f"{place}: two columns are named {repeated[0]}. Remove or rename one.")
    return columns


def _workbook_rows(path: Path, wanted: Mapping[str, set[str]], optional: Sequence[str]) -> list[Row]:
    """Those of every sheet that has the columns."""

    def lacking(names: Sequence[str]) -> list[str]:
        return [name for name, spellings in wanted.items() if _place_of(spellings, names) < 0]

    def header_of(cells: Cells) -> tuple[int, list[str]]:
        return min(cells[:_HEADER_WITHIN_LINES], key=lambda row: len(lacking(row[1])))

    sheets = {title: cells for title, cells in read_workbook(path).items() if cells}
    headers = {title: header_of(cells) for title, cells in sheets.items()}
    nearest = min((names for _, names in headers.values()), key=lambda names: len(lacking(names)), default=[])
    if lacking(nearest):
        raise MissingColumnsError(
            f"{path}: no sheet has a header with the column {', '.join(lacking(nearest))} "
            f"(the nearest reads {excerpt(', '.join(nearest), 120)!r}). Name the columns {', '.join(wanted)}.",
            [column_key(name) for name in nearest],
        )
    rows = []
    for title, (start, names) in headers.items():
        if missing := lacking(names):
            notice(f"Skipped the sheet {title!r} of {path}: it has no column {', '.join(missing)}.")
            continue
        columns = _columns(f"{path}, {place_in(title, start)}", names, (*optional, *wanted))
        for number, cells in (row for row in sheets[title] if row[0] > start and row[1] != names):
            padded = zip(columns, chain(cells, repeat("")), strict=False)
            rows.append(Row(number, {name: cell for name, cell in padded if name}, title))
    return rows


def _table_rows(path: Path, wanted: Mapping[str, set[str]], optional: Sequence[str]) -> list[Row]:
    rows = read_parquet(path)
    # A project's table of reports holds each in one column, which is empty for a clip that failed.
    blank = next((dict.fromkeys(row["report"]) for row in rows if isinstance(row.get("report"), dict)), None)
    if blank:
        rows = [(row["report"] or blank) | {"video_id": row.get("video_id")} for row in rows]
    header = list(rows[0]) if rows else []
    if missing := [name for name, names in wanted.items() if _place_of(names, header) < 0]:
        holds = f"the columns {excerpt(', '.join(header), 120)}" if rows else "no rows"
        raise MissingColumnsError(
            f"{path} is a Parquet table with {holds}. Give a file that has {some(missing, 3)}.", _spelt(header, ())
        )
    columns = _spelt(header, (*optional, *wanted))
    texts = (["" if value is None else str(value).strip() for value in row.values()] for row in rows)
    return [Row(number, dict(zip(columns, cells, strict=True))) for number, cells in enumerate(texts, start=1)]


def _lines(text: str) -> Iterator[str]:
    # Not `splitlines`, which also breaks at form feeds and U+2028.
    return (line.group() for line in re.finditer(r"[^\n]*\n|[^\n]+", text))


def _trimmed(cells: Sequence[str]) -> list[str]:
    """Spreadsheets pad rows with empty cells."""
    kept = [cell.strip() for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    return kept


def _find_header(path: Path, text: str, wanted: Mapping[str, set[str]]) -> _Header:
    nearest, most = _Header(1, ",", []), (-1, -1)
    for number, line in enumerate(islice(_lines(text), _HEADER_WITHIN_LINES), start=1):
        if not line.strip() or len(line) >= MAX_CELL_CHARACTERS:
            continue
        for separator in _SEPARATORS:
            names = _trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            present = set(map(_squeezed, names))
            found = sum(not present.isdisjoint(others) for others in wanted.values())
            if found > most[0] or (number == nearest.line and (found, len(names)) > most):
                nearest, most = _Header(number, separator, names), (found, len(names))
        if most[0] == len(wanted):
            return nearest
    missing = [name for name, names in wanted.items() if _place_of(names, nearest.names) < 0]
    raise MissingColumnsError(
        f"{path}, line {nearest.line}: the header has no column {', '.join(missing)} "
        f"(it reads {excerpt(', '.join(nearest.names), 120)!r}). Name the columns {', '.join(wanted)}.",
        [column_key(name) for name in nearest.names],
    )


def _records(path: Path, text: str, header: _Header) -> Iterator[tuple[int, int, list[str]]]:
    """Each row's first line, the line after its last, and its cells."""
    body = islice(_lines(text), header.line, None)
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            after = header.line + reader.line_num + 1
            yield line, after, cells
            line = after
    except csv.Error as error:
        if "field limit" in str(error):
            problem = f"a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters. Shorten it, or close its quote."
        else:
            problem = (
                "a cell opens with a double quote and does not end with one. Close the quote, double the quotes "
                "inside the cell, and check that the file is not cut short."
            )
        raise RorError(f"{path}, line {line}: {problem}") from error


def _csv_text(rows: Iterable[Sequence[object]], separator: str = ",") -> str:
    lines = []
    for row in rows:
        # The writer quotes only the line breaks that its own terminator holds, so it is given both.
        buffer = io.StringIO()
        csv.writer(buffer, delimiter=separator, lineterminator="\r\n").writerow(row)
        lines.append(buffer.getvalue().removesuffix("\r\n") + "\n")
    # A model can write a NUL, and a file that has one is read as damaged.
    return "".join(lines).replace("\0", "")


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file for programs: every cell exactly as given, but for NULs."""
    write_text(path, _csv_text(chain([header], rows)))


def write_export(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], mark: bool = True) -> None:
    """Write a CSV file for people: no text runs as a formula. The byte-order `mark` tells Excel that it is UTF-8."""
    write_text(path, "\ufeff" * mark + _csv_text([_inert(cell) for cell in row] for row in chain([header], rows)))


def _inert(cell: object) -> object:
    if isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA_STARTS) or cell.startswith(("\t", "\r"))):
        return f"'{cell}"
    return cell
