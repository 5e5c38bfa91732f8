"""Label Studio's exports: JSON, with each task's annotations inside it, and JSON-MIN or CSV, with a row for each."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from ror_assets.dataset.columns import by_key, is_empty, key_of, known_fields, names_of
from ror_assets.dataset.intervals import write_interval
from ror_assets.dataset.item_files import Entry, is_tool_task
from ror_assets.errors import some
from ror_assets.progress import notice
from ror_assets.project.settings.inputs import Columns

Fields = dict[str, Any]

_FLAT = {"annotationid", "annotator"}
_UPLOAD = re.compile(r"/data/upload/\d+/(?:[0-9a-f]{8}-)?")
_VALUES = ("choices", "text", "number", "rating", "taxonomy")


def from_label_studio(file: Path, entries: Sequence[Entry], columns: Columns) -> list[Entry]:
    """Each task as plain questions. Entries of any other origin stay as they are."""
    tasks: dict[object, list[tuple[Entry, Fields | None]]] = {}
    for number, entry in enumerate(entries):
        if is_tool_task(entry.fields):
            tasks[number] = list(_annotated(entry, columns))
        elif (keyed := by_key(entry.fields)).keys() >= _FLAT:
            fields = {name: _plain(_unpacked(value)) for name, value in entry.fields.items()}
            answered = None if is_empty(keyed["annotationid"]) else fields
            tasks.setdefault(keyed.get("id", number), []).append((replace(entry, fields=fields), answered))
        else:
            return list(entries)
    read: list[Entry] = []
    disputed = []
    for annotations in tasks.values():
        given = [(entry, fields) for entry, fields in annotations if fields is not None]
        answers = [str(known_fields(by_key(fields), columns).get("answer")) for _, fields in given]
        votes = Counter(answers)
        if not given:
            read += _questions(replace(annotations[0][0], awaits_answer=True), columns)
            continue
        entry, fields = given[max(range(len(given)), key=lambda place: (votes[answers[place]], place))]
        read += _questions(replace(entry, fields=fields), columns)
        disputed += [entry.place] * (len(votes) > 1)
    if disputed:
        notice(
            f"{file}: annotators differ on {len(disputed):,} questions ({some(disputed)}). The commonest answer is "
            "taken, or else the last. An annotation that is marked as the ground truth overrules the others."
        )
    return read


def _annotated(entry: Entry, columns: Columns) -> Iterator[tuple[Entry, Fields | None]]:
    """A model's `predictions`, drafts and skipped annotations are no answers."""
    shown = {"id": entry.fields.get("id"), **entry.fields["data"]}
    done = [one for one in entry.fields["annotations"] if isinstance(one, dict) and not one.get("was_cancelled")]
    entry, known = (
        replace(entry, fields=shown),
        {key_of(name) for names in names_of(columns).values() for name in names},
    )
    yield entry, None
    for annotation in [one for one in done if one.get("ground_truth")] or done:
        results = (one for one in annotation.get("result") or () if isinstance(one, dict))
        given = {str(one.get("from_name")): _plain(one.get("value")) for one in results}
        others = [name for name in given if key_of(name) not in known]
        # A control may have any name, and a lone one can only be the answer.
        if len(others) == 1 and "answer" not in known_fields(by_key(given), columns):
            given[names_of(columns)["answer"][0]] = given.pop(others[0])
        filled = known_fields(by_key(given), columns)
        overruled = {key_of(name) for field in filled for name in names_of(columns)[field]}
        if given:
            yield entry, {name: value for name, value in shown.items() if key_of(name) not in overruled} | given


def _unpacked(value: Any) -> Any:
    """A CSV cell holds several choices or texts as JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) and value.startswith(('{"', '["')) else value
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, dict) and (kind := next((kind for kind in _VALUES if kind in value), None)):
        return value[kind]
    if isinstance(value, dict) and all(isinstance(value.get(end), int | float) for end in ("start", "end")):
        return write_interval(value["start"], value["end"])
    return value


def _questions(entry: Entry, columns: Columns) -> Iterator[Entry]:
    """Annotators who write the questions themselves may give a video several, each with its answer."""
    role = {key_of(name): field for field, names in names_of(columns).items() for name in names}
    asked = known_fields(by_key(entry.fields), columns).get("question")
    count = len(asked) if isinstance(asked, list) and asked else 1

    def part(name: str, value: Any, turn: int) -> Any:
        if role.get(key_of(name)) == "video_id":
            return _video(value) if isinstance(value, str) else value
        if key_of(name) not in role or not isinstance(value, list):
            return value
        # Any other number of texts stays a list, and is refused with its place.
        return "\n".join(map(str, value)) if count == 1 else value[turn] if len(value) == count else value

    for turn in range(count):
        fields = {name: part(name, value, turn) for name, value in entry.fields.items()}
        yield replace(entry, fields=fields, place=entry.place + (f", turn {turn + 1}" if turn else ""))


def _video(address: str) -> str:
    """The path in the user's own folder, from the address under which Label Studio showed the file."""
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.path.startswith("/data/local-files"):
            return parse_qs(parts.query.replace("+", "%2B")).get("d", [address])[0]
        if upload := _UPLOAD.match(parts.path):
            return unquote(parts.path[upload.end() :])
        if parts.netloc:
            return (unquote(parts.path) if parts.scheme.startswith("http") else parts.path).lstrip("/")
    return address
