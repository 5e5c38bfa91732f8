"""Votes and the study they were cast in, in one SQLite file."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import to_json

from ror_assets.errors import RorError
from ror_assets.review.records import Pair, Study, Vote

_FORMAT = 1
_BUSY_SECONDS = 30
_STUDY = TypeAdapter(Study)


class VoteStore:
    """Each call is one transaction on a connection of its own, so threads and processes can share the file."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "votes.sqlite"

    def open_study(self, study: Study) -> bytes:
        """Make this the study that results describe. Returns the secret that shuffles pairs and sides."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction(create=True) as database:
            database.executescript(Path(__file__).with_name("schema.sql").read_text())
            database.execute("INSERT OR IGNORE INTO review (id, secret) VALUES (1, ?)", [secrets.token_bytes(32)])
            database.execute("UPDATE review SET study = ?", [_STUDY.dump_json(study).decode()])
            return database.execute("SELECT secret FROM review").fetchone()[0]

    def study(self) -> Study:
        with self._transaction() as database:
            row = database.execute("SELECT study FROM review").fetchone()
        if row is None:
            raise self._absent()
        return _STUDY.validate_json(row[0])

    def cast(self, vote: Vote, pair: Pair) -> None:
        """On disk when this returns. A rater's second vote on a pair replaces the first."""
        texts = (to_json(text).decode() for text in pair.texts)
        with self._transaction() as database:
            database.execute(
                "INSERT OR IGNORE INTO pairs VALUES (?, ?, ?, ?, ?)",
                [pair.key, pair.subject.video_id, pair.subject.question, *texts],
            )
            database.execute(
                "INSERT OR REPLACE INTO votes (rater, pair, preferred, shown_left) VALUES (?, ?, ?, ?)",
                [vote.rater, vote.pair, vote.preferred, vote.left],
            )

    def votes(self, rater: str | None = None) -> list[Vote]:
        """Oldest first."""
        query = "SELECT rater, pair, preferred, shown_left FROM votes WHERE ?1 IS NULL OR rater = ?1 ORDER BY rowid"
        with self._transaction() as database:
            return [Vote(*row) for row in database.execute(query, [rater])]

    def _absent(self) -> RorError:
        return RorError(
            f"There is no review in {self.path.parent}. Collect votes with `ror review A.csv B.csv --videos DIR`, "
            "or name the project that holds them with -p."
        )

    @contextmanager
    def _transaction(self, create: bool = False) -> Iterator[sqlite3.Connection]:
        if not (create or self.path.is_file()):
            raise self._absent()
        try:
            with closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS)) as database, database:
                database.execute("PRAGMA synchronous = EXTRA")
                if database.execute("PRAGMA user_version").fetchone()[0] > _FORMAT:
                    raise RorError(f"{self.path} was written by a newer version. Upgrade reason-or-recite.")
                yield database
        except sqlite3.Error as error:
            raise RorError(
                f"{self.path} cannot be used: {error}. Check the disk and the file's permissions. If the file is "
                "damaged, restore a copy, or move it away to start afresh."
            ) from error
