"""What the UI shows of a finished asset."""

import json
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
_PREVIEW_CHARACTERS = 300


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
    # A table value, unlike Markdown, shows users' text as text.
    preview = [dg.TableRecord({column: _cell(value) for column, value in row.items()}) for row in rows]
    schema = dg.TableSchema([dg.TableColumn(column.name) for column in columns])
    return {
        "path": dg.MetadataValue.path(path),
        "dagster/row_count": count,
        "dagster/column_schema": dg.TableSchema(columns),
        PREVIEW: f"{part}, newest first" if from_the_end else part,
        "preview": dg.MetadataValue.table(preview, schema),
    }


def _cell(value: Any) -> str:
    value = round(value, 4) if isinstance(value, float) else value
    text = value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
    return text if len(text) <= _PREVIEW_CHARACTERS else text[:_PREVIEW_CHARACTERS] + "…"
