"""Each file in dbt_like_sql/ is an asset: one SELECT, run on DuckDB over the Parquet tables that it names."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pyarrow.parquet as pq
import sqlglot
from sqlglot import exp

from ror_assets.defs.step import Step
from ror_assets.defs.work import Work
from ror_assets.project.shipped import QUERIES


def tables_read(query: str) -> list[str]:
    tree = sqlglot.parse_one(query, dialect="duckdb")
    own = {cte.alias for cte in tree.find_all(exp.CTE)}
    return sorted({table.name for table in tree.find_all(exp.Table) if table.name} - own)


def steps(assets: Mapping[str, Step]) -> Iterator[Step]:
    return (_step(path, assets) for path in sorted(QUERIES.glob("*.sql")))


def _step(path: Path, assets: Mapping[str, Step]) -> Step:
    query = path.read_text(encoding="utf-8")
    tables = tables_read(query)

    def make(work: Work) -> None:
        import duckdb

        # In memory, as a database file takes only one writer.
        with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as connection:
            for table in tables:
                # DuckDB's own reader would take brackets in a project's path for a pattern.
                connection.register(table, pq.ParquetFile(work.path(table)).read())
            work.write_arrow(connection.sql(query).to_arrow_table())

    comment = " ".join(line.removeprefix("--").strip() for line in query.splitlines() if line.startswith("--"))
    return Step(
        path.stem,
        "data" if all(assets[table].group == "data" for table in tables) else "evaluation",
        f"{comment}\n\n```sql\n{query.strip()}\n```",
        make,
        tuple(tables),
        settings=lambda project: query,
        kind="duckdb",
    )
