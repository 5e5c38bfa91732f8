"""What the UI shows of a finished asset."""

import base64
import json
from pathlib import Path
from typing import Any

import dagster as dg
import pyarrow.parquet as pq

from ror_assets.defs.stamps import Stamp
from ror_assets.project.layout import Project

_PREVIEW_ROWS = 8
_PREVIEW_CHARACTERS = 300


def asset_metadata(name: str, project: Project, stamp: Stamp, was_made: bool) -> dict[str, Any]:
    shown: dict[str, Any] = {"was fresh": not was_made}
    for key, value in stamp.metadata.items():
        shown[key] = _loss_curve(value) if key == "loss curve" else value
    for output in stamp.outputs:
        if (path := project.root / output) == project.table(name):
            shown |= _table(path)
        elif path.is_relative_to(project.out):
            shown[path.name] = dg.MetadataValue.path(path)
    return shown


def _table(path: Path) -> dict[str, Any]:
    with pq.ParquetFile(path) as file:
        columns = [dg.TableColumn(column.name, str(column.type)) for column in file.schema_arrow]
        rows: list[dict[str, Any]] = next((batch.to_pylist() for batch in file.iter_batches(_PREVIEW_ROWS)), [])
        count = file.metadata.num_rows
    # A table value, unlike Markdown, shows users' text as text.
    preview = [dg.TableRecord({column: _cell(value) for column, value in row.items()}) for row in rows]
    schema = dg.TableSchema([dg.TableColumn(column.name) for column in columns])
    return {
        "path": dg.MetadataValue.path(path),
        "dagster/row_count": count,
        "dagster/column_schema": dg.TableSchema(columns),
        "preview": dg.MetadataValue.table(preview, schema),
    }


def _cell(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)
    return text[:_PREVIEW_CHARACTERS]


def _loss_curve(losses: list[float]) -> dg.MetadataValue[str]:
    from ror_assets.reports.plots import loss_curve_png

    return dg.MetadataValue.md(f"![Loss](data:image/png;base64,{base64.b64encode(loss_curve_png(losses)).decode()})")
