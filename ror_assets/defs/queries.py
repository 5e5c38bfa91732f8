"""Each file in dbt_like_sql/ is an asset: one SELECT, run on DuckDB over the Parquet tables that it names.

The shipped files come first, then those in the project's own folder of that name.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import dagster as dg
import sqlglot
from sqlglot import exp

from ror_assets.dataset.limits import read_text
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.lineage.graph import Node
from ror_assets.defs.own_assets import OWN_GROUP
from ror_assets.defs.resources import Tables
from ror_assets.errors import RorError
from ror_assets.files import digest
from ror_assets.project.layout import Project
from ror_assets.project.problems import suggest
from ror_assets.project.shipped import QUERIES


def tables_read(query: str) -> list[str]:
    tree = sqlglot.parse_one(query, dialect="duckdb")
    own = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    return sorted({table.name.lower() for table in tree.find_all(exp.Table) if table.name} - own)


def query_assets(project: Project, assets: Mapping[str, Node]) -> Iterator[dg.AssetsDefinition]:
    """A shipped query is left out if the recipe lacks an asset that it reads."""
    shipped = {path: path.read_text(encoding="utf-8") for path in sorted(QUERIES.glob("*.sql"))}
    for path, query in shipped.items():
        if set(tables := tables_read(query)) <= assets.keys():
            group = "data" if all(assets[table].group == "data" for table in tables) else "evaluation"
            yield _asset(path, query, tables, group)
    own = [path for path in sorted((project.root / QUERIES.name).glob("[!.]*.sql")) if path not in shipped]
    known = sorted({*assets, *(path.stem for path in (*shipped, *own))})
    for path in own:
        query, tables = _own_query(path, known)
        yield _asset(path, query, tables, OWN_GROUP)


def _own_query(path: Path, known: list[str]) -> tuple[str, list[str]]:
    if not re.fullmatch("[a-z][a-z0-9_]*", path.stem):
        raise RorError(f"{path} gives its name to an asset. Rename it with small letters, digits and _ only.")
    query = read_text(path)
    try:
        statements = [
            one for one in sqlglot.parse(query, dialect="duckdb") if one and not isinstance(one, exp.Semicolon)
        ]
    except sqlglot.errors.SqlglotError as error:
        raise RorError(f"{path} is not valid SQL: {str(error).splitlines()[0]}") from None
    if len(statements) != 1 or not isinstance(statements[0], exp.Query):
        raise RorError(f"{path} must hold one SELECT, and nothing else.")
    tables = tables_read(query)
    if unknown := [name for name in tables if name not in known]:
        raise RorError(f"{path} reads `{unknown[0]}`, which is no asset. {suggest(unknown[0], known)}")
    return query, tables


def _asset(path: Path, query: str, names: list[str], group: str) -> dg.AssetsDefinition:
    comment = " ".join(line.removeprefix("--").strip() for line in query.splitlines() if line.startswith("--"))

    @dg.asset(
        name=path.stem,
        deps=names,
        description=f"{comment}\n\n```sql\n{query.strip()}\n```",
        group_name=group,
        code_version=digest(query),
        kinds={"duckdb"},
    )
    @skip_if_fresh
    def select(tables: Tables) -> None:
        import duckdb

        # In memory, as a database file takes only one writer.
        with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as connection:
            for name in names:
                # DuckDB's own reader would take brackets in a project's path for a pattern.
                connection.register(name, tables.arrow(name))
            try:
                tables.write_frame(connection.sql(query).to_arrow_table())
            except duckdb.Error as error:
                raise RorError(f"{path}: {error}") from None

    return select
