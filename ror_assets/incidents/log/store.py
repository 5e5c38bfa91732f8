"""The log's SQLite file."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from ror_assets.errors import RorError
from ror_assets.files import atomic_file
from ror_assets.incidents.log import format_1
from ror_assets.incidents.log.ranking import urgency
from ror_assets.incidents.log.records import Action, Change, Entry, Recording, Workings
from ror_assets.perception.records import Moment
from ror_assets.project.layout import INCIDENT_LOG

_FORMAT = 2
_BUSY_SECONDS = 8
_ENTRY, _RECORDING, _WORKINGS = TypeAdapter(Entry), TypeAdapter(Recording), TypeAdapter(Workings)
_MOMENTS = TypeAdapter(list[Moment])


class UnknownEvent(RorError):
    pass


class LogInUse(RorError):
    """Another program holds the file. Trying again later may work."""


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


class IncidentLog:
    """Each block is one transaction on a connection of its own, so threads and processes can share the file."""

    def __init__(self, root: Path) -> None:
        """`root` is the project folder."""
        self.root = root
        self.folder = root / INCIDENT_LOG
        self.path = self.folder / "log.sqlite"
        self.backups = self.folder / "backups"

    def exists(self) -> bool:
        """A run that was killed while it made the file leaves it empty, and another program may leave it blank."""
        if not self.path.is_file():
            return False
        with self._connection() as database:
            return _format_of(database) > 0

    def state(self) -> tuple[int, int]:
        """People's changes, and how often runs and `ror watch` have written. What is made from the log goes by this."""
        if not self.exists():
            return 0, 0
        with self.open() as transaction:
            return transaction.changes(), transaction.note("runs", 0)

    def create(self) -> None:
        """Use `backups.start_log`, which first makes sure that no log has been lost."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._connection() as database, database:
            database.execute("BEGIN IMMEDIATE")
            if _format_of(database) == 0:
                _lay_out(database)

    @contextmanager
    def open(self, write: bool = False) -> Iterator["Transaction"]:
        """What a block writes is on disk when it ends, or not at all. Writers take turns."""
        if not self.path.is_file():
            raise self.missing()
        with self._connection() as database, database:
            if (format := _format_of(database)) == 0:
                raise self.missing()
            if format < _FORMAT:
                self._upgrade(database)
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield Transaction(database)

    def copy_to(self, path: Path) -> None:
        with self._connection() as database, atomic_file(path) as draft:
            database.execute("VACUUM INTO ?", [str(draft)])

    def missing(self) -> RorError:
        if any(self.backups.glob("log-*.sqlite")):
            return RorError(
                f"{self.path} is missing or empty, and people's verdicts would be lost with it. Bring back the newest "
                f"backup with `ror restore -p {self.root}`. To start afresh, move {self.folder} and events.csv away."
            )
        return RorError(
            f"{self.root} has no incident log. Name the project with -p DIR, or fill one with `ror report CLIPS "
            "--out DIR` or `ror watch`. In a project that has its clips already, `ror run` makes it."
        )

    def _upgrade(self, database: sqlite3.Connection) -> None:
        with database:
            database.execute("BEGIN IMMEDIATE")
            # Another process may have done it while this one waited.
            if _format_of(database) == _FORMAT:
                return
            self.copy_to(self.backups / "before-format-2.sqlite")
            recordings, entries = format_1.take_out(database)
            _lay_out(database)
            database.executemany("INSERT INTO recordings VALUES (?, ?, ?, ?, ?, FALSE)", recordings)
            for entry in entries:
                Transaction(database).put(entry)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)) as database:
                database.execute("PRAGMA synchronous = EXTRA")
                if _format_of(database) > _FORMAT:
                    raise RorError(f"{self.path} was written by a newer version. Upgrade reason-or-recite.")
                yield database
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise LogInUse(
                    f"{self.path} is locked. Close the other program that has it open, such as a database browser, "
                    "and try again. Nothing is lost."
                ) from error
            raise RorError(
                f"{self.path} cannot be used: {error}. Check the disk and the file's permissions. If the file is "
                f"damaged, `ror restore -p {self.root}` brings back the newest backup."
            ) from error


def _format_of(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def _lay_out(database: sqlite3.Connection) -> None:
    # `executescript` would end the transaction first.
    for statement in Path(__file__).with_name("schema.sql").read_text().split(";"):
        database.execute(statement)
    database.execute(f"PRAGMA user_version = {_FORMAT}")


class Transaction:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def entries(self, where: str = "listed", values: Sequence[object] = (), tail: str = "") -> list[Entry]:
        """The most urgent first. `where` is SQL on the table `events`."""
        order = "ORDER BY urgency DESC, number"
        chosen = f"SELECT number, urgency FROM events WHERE {where} {order} {tail}"
        rows = self.database.execute(f"SELECT entry FROM ({chosen}) JOIN entries USING (number) {order}", values)
        return [_ENTRY.validate_json(text) for (text,) in rows]

    def entry(self, event_id: str) -> Entry:
        if found := self.entries("event_id = ?", [event_id]):
            return found[0]
        raise UnknownEvent(f"The log has no event {event_id!r}. `ror incidents` lists the ids.")

    def has(self, event_id: str) -> bool:
        return bool(self.database.execute("SELECT 1 FROM events WHERE event_id = ?", [event_id]).fetchone())

    def put(self, entry: Entry) -> None:
        details, found_at = entry.details, (entry.said or entry.details).occurred_at
        columns = {
            "event_id": entry.event_id,
            "digest": entry.video_digest,
            "listed": entry.listed,
            "status": entry.status,
            "kind": details.kind,
            "label": details.label,
            "situation": details.situation,
            "collision_type": details.collision_type or "",
            "light": details.light or "",
            "camera_id": details.camera_id,
            "day": entry.day,
            "hour": details.occurred_at and details.occurred_at.hour,
            "moment": found_at and found_at.timestamp(),
            "parties": "".join(f" {party.kind} " for party in details.parties),
            "urgency": urgency(entry),
            "news": self.news() + 1,
        }
        names, marks = ", ".join(columns), ", ".join("?" * len(columns))
        number = self.database.execute(
            f"INSERT OR REPLACE INTO events (number, {names}) "
            f"VALUES ((SELECT number FROM events WHERE event_id = ?), {marks})",
            [entry.event_id, *columns.values()],
        ).lastrowid
        parties = (f"{party.colour or ''} {party.kind}" for party in details.parties)
        words = [entry.event_id, entry.video_id, details.camera_id, details.kind, details.label, *parties]
        words += [details.situation, details.collision_type or "", details.light or ""]
        words += [details.title, details.text, details.before, details.note]
        self.database.execute("INSERT OR REPLACE INTO entries VALUES (?, ?)", [number, _json(entry)])
        self.database.execute("INSERT OR REPLACE INTO words (rowid, text) VALUES (?, ?)", [number, "\n".join(words)])

    def news(self) -> int:
        """Rises whenever an entry is written, by a person, a run or `ror watch`."""
        return self.database.execute("SELECT coalesce(max(news), 0) FROM events").fetchone()[0]

    def put_since(self, news: int) -> list[Entry]:
        return self.entries("news > ?", [news])

    def history(self, event_id: str) -> list[Change]:
        """Oldest first."""
        query = "SELECT number, at, who, action, before, after, undone FROM history WHERE event_id = ? ORDER BY number"
        return [
            Change(number, datetime.fromisoformat(at), who, action, json.loads(before), json.loads(after), bool(undone))
            for number, at, who, action, before, after, undone in self.database.execute(query, [event_id])
        ]

    def record(
        self, event_id: str, who: str, action: Action, before: Mapping[str, Any], after: Mapping[str, Any]
    ) -> None:
        self.database.execute(
            "INSERT INTO history (event_id, at, who, action, before, after) VALUES (?, ?, ?, ?, ?, ?)",
            [event_id, now().isoformat(), who, action, _json(before), _json(after)],
        )

    def mark_undone(self, change: Change) -> None:
        self.database.execute("UPDATE history SET undone = 1 WHERE number = ?", [change.number])

    def changes(self) -> int:
        """The number of the latest change that a person made. It only rises."""
        query = "SELECT coalesce(max(number), 0) FROM history WHERE action != 'handed over'"
        return self.database.execute(query).fetchone()[0]

    def changed_since(self, change: int) -> list[Entry]:
        return self.entries("event_id IN (SELECT event_id FROM history WHERE number > ?)", [change])

    def recordings(self, where: str = "TRUE") -> list[Recording]:
        """In the order in which they were last written, with the live ones last."""
        rows = self.database.execute(f"SELECT recording FROM recordings WHERE {where} ORDER BY live, rowid")
        return [_RECORDING.validate_json(text) for (text,) in rows]

    def recording(self, digest: str) -> Recording:
        """The first with this content."""
        row = self.database.execute("SELECT recording FROM recordings WHERE digest = ? ORDER BY rowid", [digest])
        if found := row.fetchone():
            return _RECORDING.validate_json(found[0])
        raise UnknownEvent("The log has no such recording.")

    def shows(self, digest: str) -> bool:
        """Whether a recording has this content."""
        return bool(self.database.execute("SELECT 1 FROM recordings WHERE digest = ?", [digest]).fetchone())

    def moments(self, video_id: str) -> list[Moment]:
        return _MOMENTS.validate_json(self._of_recording("moments", video_id))

    def workings(self, video_id: str) -> Workings:
        return _WORKINGS.validate_json(self._of_recording("workings", video_id))

    def _of_recording(self, column: str, video_id: str) -> str:
        return self.database.execute(f"SELECT {column} FROM recordings WHERE video_id = ?", [video_id]).fetchone()[0]

    def replace_recordings(self, rows: Sequence[tuple[Recording, Sequence[Moment], Workings]]) -> None:
        """All but the live ones."""
        self.database.execute("DELETE FROM recordings WHERE NOT live")
        self.add_recordings(rows)

    def add_recordings(self, rows: Sequence[tuple[Recording, Sequence[Moment], Workings]]) -> None:
        self.outdate_outputs()
        self.database.executemany(
            "INSERT OR REPLACE INTO recordings VALUES (?, ?, ?, ?, ?, ?)",
            ([row[0].video.video_id, row[0].video.digest, *map(_json, row), row[0].live] for row in rows),
        )

    def update_recording(self, recording: Recording) -> None:
        self.outdate_outputs()
        values = [_json(recording), recording.video.video_id]
        self.database.execute("UPDATE recordings SET recording = ? WHERE video_id = ?", values)

    def outdate_outputs(self) -> None:
        """Moves `IncidentLog.state` on, for a change that is no person's."""
        self.set_note("runs", self.note("runs", 0) + 1)

    def note(self, name: str, default: Any = None) -> Any:
        row = self.database.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else default

    def set_note(self, name: str, value: object) -> None:
        self.database.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, _json(value)])


def _json(value: object) -> str:
    return to_json(value).decode()
