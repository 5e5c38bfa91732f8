"""Frozen records to and from Parquet. The record's type gives the schema, so an empty table keeps its columns."""

import dataclasses
import types
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from ror_assets.files import atomic_file

Record = TypeVar("Record")

_SCALARS = {str: pa.string(), Path: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def _arrow_type(hint: Any) -> pa.DataType:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return _SCALARS[type(arguments[0])]
    if origin in (Union, types.UnionType):
        return _arrow_type(next(argument for argument in arguments if argument is not type(None)))
    if origin is tuple:
        return pa.list_(_arrow_type(arguments[0]))
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        hints = get_type_hints(hint)
        return pa.struct([(field.name, _arrow_type(hints[field.name])) for field in dataclasses.fields(hint)])
    return _SCALARS[hint]


def write_table(path: Path, table: pa.Table) -> None:
    with atomic_file(path) as draft:
        pq.write_table(table, draft)


def write_records(path: Path, kind: type[Record], records: Iterable[Record]) -> None:
    adapter = TypeAdapter(kind)
    rows = [adapter.dump_python(record, mode="json") for record in records]
    write_table(path, pa.Table.from_pylist(rows, schema=pa.schema(_arrow_type(kind))))


def read_records(path: Path, kind: type[Record]) -> list[Record]:
    adapter = TypeAdapter(kind)
    with pq.ParquetFile(path) as file:
        return [adapter.validate_python(row) for batch in file.iter_batches(4096) for row in batch.to_pylist()]
