"""Reads a log in SQLite's format 1, which knew no situations, light or time zones."""

import json
import sqlite3
from dataclasses import replace

from pydantic import TypeAdapter

from ror_assets.incidents.events.words import situation_of
from ror_assets.incidents.log.records import Details, Entry

_LIGHT = {" at night": "night", " by day": "day"}


def take_out(database: sqlite3.Connection) -> tuple[list[tuple[str, ...]], list[Entry]]:
    """The recordings' rows and the entries, in today's form and their old order. Drops the tables that held them."""
    recordings = [
        (video_id, digest, _recording(recording), *rest)
        for video_id, digest, recording, *rest in database.execute("SELECT * FROM recordings ORDER BY rowid")
    ]
    adapter, texts = TypeAdapter(Entry), database.execute("SELECT entry FROM entries ORDER BY number")
    entries = [_entry(adapter.validate_json(text)) for (text,) in texts]
    for table in ("recordings", "words", "entries", "events"):
        database.execute(f"DROP TABLE {table}")
    return recordings, entries


def _recording(text: str) -> str:
    values = json.loads(text)
    return json.dumps(values | {"stated_at": values["started_at"]})


def _entry(entry: Entry) -> Entry:
    """The models said nothing of the new fields, so no person counts as having corrected them."""
    details = entry.details
    gained = {
        "situation": situation_of(details.label, details.kind, details.ego),
        "light": next((light for phrase, light in _LIGHT.items() if phrase in details.before), None),
    }

    def with_them(version: Details | None) -> Details | None:
        return version and version.model_copy(update=gained)

    new = details.model_copy(update=gained)
    return replace(entry, details=new, said=with_them(entry.said), latest=with_them(entry.latest))
