"""Tells whether an SQLite file can be used, before a library that would only give a traceback opens it."""

import sqlite3
from contextlib import closing
from pathlib import Path


def is_damaged(database: Path) -> bool:
    """Also true of one that was emptied."""
    try:
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                return True
            return connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok"
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
