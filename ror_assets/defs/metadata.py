"""What the UI shows of a finished asset."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import dagster as dg
import pyarrow.parquet as pq

from ror_assets.defs.lineage.stamps import Stamp
from ror_assets.project.layout import Project

PREVIEW = "preview shows"
"""An asset whose table grows at its end gives "last rows" under this key of its metadata."""

_WHOLE_UP_TO_ROWS = 40
_PREVIEW_ROWS = 8
# Dagster shares the page's width among a table's columns, so more of them leave a few letters to a line.
_PREVIEW_COLUMNS = 6
_PREVIEW_CHARACTERS = 80
_FIELD_CHARACTERS = 300


def asset_metadata(name: str, project: Project, stamp: Stamp, was_made: bool) -> dict[str, Any]:
    shown: dict[str, Any] = {"was fresh": not was_made, **stamp.metadata}
    if stamp.unfinished:
        shown["unfinished"] = stamp.unfinished
    for output in stamp.outputs:
        if (path := project.root / output) == project.table(name):
            shown |= _table(path, from_the_end=PREVIEW in stamp.metadata)
        elif path.is_relative_to(project.out):
            shown[path.name] = dg.MetadataValue.path(path)
    return shown | {key: dg.deserialize_value(value) for key, value in stamp.rich_metadata.items()}


def _table(path: Path, from_the_end: bool) -> dict[str, Any]:
    with pq.ParquetFile(path) as file:
        columns = [dg.TableColumn(column.name, str(column.type)) for column in file.schema_arrow]
        count = file.metadata.num_rows
        is_whole = count <= _WHOLE_UP_TO_ROWS
        if from_the_end:
            rows = file.read().slice(max(0, count - _WHOLE_UP_TO_ROWS)).to_pylist()[::-1]
        else:
            batches = file.iter_batches(_WHOLE_UP_TO_ROWS if is_whole else _PREVIEW_ROWS)
            rows = next((batch.to_pylist() for batch in batches), [])
    part = "every row" if is_whole else f"the {'last' if from_the_end else 'first'} {len(rows)} of {count:,} rows"
    shown = _telling([column.name for column in columns], rows)
    metadata = {
        "path": dg.MetadataValue.path(path),
        "dagster/row_count": count,
        "dagster/column_schema": dg.TableSchema(columns),
        PREVIEW: f"{part}, newest first" if from_the_end else part,
        "preview": _grid(shown, [[row[name] for name in shown] for row in rows], _PREVIEW_CHARACTERS),
    }
    if rows and len(shown) < len(columns):
        metadata["its top row, with every column"] = _grid(["column", "value"], rows[0].items(), _FIELD_CHARACTERS)
    return metadata


def _telling(columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """A few columns, in their order: rather plain values than nested ones, and rather those that vary than not."""

    def dullness(name: str) -> tuple[bool, bool]:
        values = [row[name] for row in rows]
        return any(isinstance(value, dict | list) for value in values), all(value == values[0] for value in values)

    chosen = {*columns[:1], *sorted(columns[1:], key=dullness)[: _PREVIEW_COLUMNS - 1]}
    return [name for name in columns if name in chosen]


def _grid(header: Sequence[str], rows: Iterable[Sequence[Any]], longest: int) -> dg.MetadataValue:
    # A table value, unlike Markdown, shows users' text as text.
    records = [
        dg.TableRecord({name: _cell(one, longest) for name, one in zip(header, row, strict=True)}) for row in rows
    ]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in header]))


def _cell(value: Any, longest: int) -> str:
    value = round(value, 4) if isinstance(value, float) else value
    text = value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
    return text if len(text) <= longest else text[:longest] + "…"
