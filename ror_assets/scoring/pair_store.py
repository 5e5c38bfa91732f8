"""What a model gave for pairs of texts, in SQLite: a million numbers, after which the oldest make way."""

import json
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path

_MOST_PAIRS = 1_000_000
_KEY_LENGTH = 26
_BUSY_SECONDS = 60
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_PUT = "INSERT OR REPLACE INTO pairs VALUES (?, ?)"


class PairStore:
    """Values by hexadecimal key. Processes may share the folder; with no folder, values last as long as the object."""

    def __init__(self, folder: Path | None) -> None:
        self._file = folder and folder / "pairs.sqlite"
        self._database: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def get(self, key: str) -> float | None:
        return self._run("SELECT value FROM pairs WHERE key = ?", key[:_KEY_LENGTH])

    def put(self, key: str, value: float) -> None:
        self._run(_PUT, key[:_KEY_LENGTH], float(value))

    def _run(self, statement: str, *values: object) -> float | None:
        with self._lock:
            try:
                self._database = self._database or _open(self._file)
                return next((value for (value,) in self._database.execute(statement, values).fetchall()), None)
            except sqlite3.DatabaseError as error:
                if not self._file or error.sqlite_errorcode & 0xFF not in _DAMAGED:
                    raise
                # What a damaged file held is computed again.
                self._database = None
                self._file.unlink(missing_ok=True)
                return None


def _open(file: Path | None) -> sqlite3.Connection:
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(file or ":memory:", _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    database.execute("PRAGMA synchronous = OFF")
    database.execute("CREATE TABLE IF NOT EXISTS pairs (key TEXT PRIMARY KEY, value REAL)")
    database.execute("DELETE FROM pairs WHERE rowid <= (SELECT max(rowid) FROM pairs) - ?", [_MOST_PAIRS])
    for shard in sorted(file.parent.glob("??.json")) if file else ():
        _take_over(database, shard)
    return database


def _take_over(database: sqlite3.Connection, shard: Path) -> None:
    """Earlier releases kept a JSON file for each first two letters of a key, also in folders outside any project."""
    with suppress(FileNotFoundError, ValueError), database:
        pairs = json.loads(shard.read_bytes())
        database.execute("BEGIN IMMEDIATE")
        database.executemany(_PUT, ((shard.stem + name, value) for name, value in pairs.items()))
    shard.unlink(missing_ok=True)
