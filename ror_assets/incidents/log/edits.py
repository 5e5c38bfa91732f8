"""What people do to the log. Each edit is checked, applied and written into the history in one transaction."""

import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ror_assets.errors import RorError
from ror_assets.incidents.events import words
from ror_assets.incidents.log.footage import reach_of
from ror_assets.incidents.log.intake import new_id
from ror_assets.incidents.log.placing import in_zone, time_of
from ror_assets.incidents.log.records import ASIDES, Action, Change, Details, Entry, Recording, Status
from ror_assets.incidents.log.store import IncidentLog, Transaction, now
from ror_assets.incidents.vocabulary import LABELS, NO_CRASH, SEVERITIES, UNKNOWN
from ror_assets.perception.records import Moment
from ror_assets.perception.rules import situations

LONGEST_TEXT = 4000
_LONGEST_NAME = 80
_EDGE_SECONDS = 0.01
_AGREEING = {("confirmed", "signed off")}
_RULES = {
    **dict.fromkeys(("start", "contact", "end"), "The {name} must be a number of seconds."),
    **dict.fromkeys(("x", "y"), "A place needs both x and y, as fractions of the frame from 0 to 1."),
    **dict.fromkeys(("left", "top", "right", "bottom"), "A region's {name} edge must lie in the picture: 0 to 100%."),
    "occurred_at": "Write the date and time in full, such as 2026-03-14 08:15:02.",
}


class BadEdit(RorError):
    pass


class StaleEdit(RorError):
    """The entry has changed since the editor last saw it."""


class Overrules(RorError):
    """The edit would overturn someone else's work. Its message is the question to ask first."""


def edit(
    log: IncidentLog,
    event_id: str,
    revision: int,
    who: str,
    values: Mapping[str, Any] | None = None,
    status: Status | None = None,
    overrule: bool = False,
) -> Entry:
    """Correct fields, set the status, or both."""
    with log.open(write=True) as transaction:
        entry = _fresh(transaction, event_id, revision)
        if not entry.listed:
            raise BadEdit("This event is no longer in the log. Add it again as a missed event.")
        details = _corrected(entry.details, values or {}, transaction.recording(entry.video_digest))
        edited = replace(entry, details=details, status=status or entry.status)
        changed = set(_difference(entry, edited)) - {"regions"}
        if entry.status == edited.status == "signed off" and changed:
            raise BadEdit("This event is signed off. Reopen it to change it.")
        if (entry.status, edited.status) == ("dismissed", "signed off"):
            raise BadEdit("A dismissed event cannot be signed off. Confirm it first.")
        if not overrule and edited.status != entry.status and (entry.status, edited.status) not in _AGREEING:
            decision = decision_on(entry, transaction.history(event_id))
            if decision and decision.who != person(who):
                raise Overrules(f"{decision.who} {entry.status} this event. Overturn that decision?")
        return entry if edited == entry else _apply(transaction, entry, edited, who, _action(entry, edited))


def add(log: IncidentLog, video_digest: str, who: str, values: Mapping[str, Any]) -> Entry:
    """An event that the models missed. It needs a `contact`, and starts out confirmed."""
    with log.open(write=True) as transaction:
        recording = transaction.recording(video_digest)
        video, contact = recording.video, values.get("contact")
        if not isinstance(contact, int | float) or not 0 <= contact <= video.duration:
            raise BadEdit(f"A missed event needs a time of contact, from 0 to {video.duration:.2f} s.")
        others = [entry.details for entry in transaction.entries("digest = ?", [video.digest])]
        others.sort(key=lambda one: abs(one.contact - contact))
        seen: list[Moment | Details] = [*transaction.moments(video.video_id), *others]
        blank = Details(
            kind="accident",
            label=UNKNOWN,
            severity=_severity("accident", False),
            situation=words.ACCIDENT,
            light=recording.light_at(contact) or next((one.light for one in others if one.light), None),
            start=round(max(contact - 1, 0), 3),
            contact=contact,
            end=round(min(contact + 2, video.duration), 3),
            camera=seen[0].camera if seen else "fixed",
            camera_id=recording.camera_id,
            occurred_at=time_of(recording, contact),
        )
        event_id = new_id(transaction, video.digest, contact)
        entry = Entry(event_id, video.video_id, video.digest, _corrected(blank, values, recording), 1.0, now())
        unlisted = replace(entry, listed=False, revision=0)
        return _apply(transaction, unlisted, replace(entry, status="confirmed"), who, "added")


def undo(log: IncidentLog, event_id: str, revision: int, who: str, overrule: bool = False) -> Entry:
    """Take back the latest change that still stands. The history keeps both."""
    with log.open(write=True) as transaction:
        entry = _fresh(transaction, event_id, revision)
        change = undoable(transaction.history(event_id))
        if change is None:
            raise BadEdit("This event has no change to undo.")
        if not overrule and change.who != person(who):
            raise Overrules(f"The last change is not yours: {change.who} {change.action} this event. Undo that?")
        values = _values(entry) | change.before
        status, listed = values.pop("status"), values.pop("listed")
        transaction.mark_undone(change)
        restored = replace(entry, details=Details(**values), status=status, listed=listed)
        return _apply(transaction, entry, restored, who, "undid")


def undoable(history: list[Change]) -> Change | None:
    return next(
        (one for one in reversed(history) if not one.undone and one.action not in ("undid", "handed over")), None
    )


def decision_on(entry: Entry, history: list[Change]) -> Change | None:
    """The change that gave the entry its status."""
    standing = (one for one in reversed(history) if not one.undone and one.action != "undid")
    return None if entry.status == "new" else next((one for one in standing if "status" in one.after), None)


def person(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise BadEdit(f"Give your name, in at most {_LONGEST_NAME} characters: the history says who changed what.")
    return name


def _fresh(transaction: Transaction, event_id: str, revision: int) -> Entry:
    entry = transaction.entry(event_id)
    if entry.revision != revision:
        raise StaleEdit(f"{entry.changed_by or 'A new run'} changed this event while you had it open.")
    return entry


def _values(entry: Entry) -> dict[str, Any]:
    return entry.details.model_dump(mode="json") | {"status": entry.status, "listed": entry.listed}


def _difference(old: Entry, new: Entry) -> dict[str, Any]:
    """The new entry's values, where they differ."""
    before = _values(old)
    return {name: value for name, value in _values(new).items() if value != before[name]}


def _action(old: Entry, new: Entry) -> Action:
    if new.status == old.status:
        return "corrected" if set(_difference(old, new)) - set(ASIDES) else "annotated"
    if new.status == "new" or (old.status, new.status) == ("signed off", "confirmed"):
        return "reopened"
    return new.status


def _apply(transaction: Transaction, old: Entry, new: Entry, who: str, action: Action) -> Entry:
    new = replace(new, revision=old.revision + 1, changed_by=person(who), changed_at=now())
    transaction.put(new)
    transaction.record(new.event_id, person(who), action, _difference(new, old), _difference(old, new))
    return new


def _severity(kind: str, ego: bool) -> str:
    """The mildest that fits, which claims least."""
    return NO_CRASH if kind == "hazard" else SEVERITIES[1 if ego else 4]


def _corrected(old: Details, values: Mapping[str, Any], recording: Recording) -> Details:
    try:
        new = Details(**(dict(old) | dict(values)))
    except ValidationError as error:
        raise BadEdit(" ".join(dict.fromkeys(map(_explained, error.errors())))) from error
    _check(new, {name for name, value in new if value != getattr(old, name)}, recording)
    new = new.model_copy(update=_type_of(old, new))
    follows: dict[str, Any] = {}
    if "severity" not in values and (new.kind, new.ego) != (old.kind, old.ego):
        follows["severity"] = _severity(new.kind, new.ego)
    if new.kind == "hazard":
        follows["collision_type"] = None
    if "occurred_at" not in values and old.occurred_at:
        follows["occurred_at"] = old.occurred_at + timedelta(seconds=int(new.contact) - int(old.contact))
    elif new.occurred_at and new.occurred_at.tzinfo is None:
        offset = old.occurred_at.tzinfo if old.occurred_at else None
        typed = new.occurred_at
        follows["occurred_at"] = in_zone(typed, recording) if recording.zone else typed.replace(tzinfo=offset)
    return new.model_copy(update=follows)


def _type_of(old: Details, new: Details) -> dict[str, str]:
    """The situation, the kind and the label, of which any may have been corrected. An empty label follows them."""
    known = situations().get(new.situation)
    if new.situation != old.situation or not new.label:
        is_own = new.label not in (old.label, "", *LABELS)
        label = new.label if is_own else known.label if known else UNKNOWN
        return {
            "kind": known.kind if known else "hazard" if new.situation == words.HAZARD else new.kind,
            "label": label,
        }
    if new.kind != old.kind or (new.label != old.label and new.label in LABELS):
        return {"situation": words.situation_of(new.label, new.kind, new.ego)}
    return {}


def _explained(problem: ErrorDetails) -> str:
    name = next(part for part in reversed(problem["loc"]) if isinstance(part, str))
    if problem["type"] == "value_error":
        reason = str(problem["ctx"]["error"])
        return f"{reason[:1].upper()}{reason[1:]}."
    if problem["type"] == "extra_forbidden":
        return f"An event has no {name} to correct."
    if problem["type"] == "literal_error":
        return f"The {name.replace('_', ' ')} must be {problem['ctx']['expected']}."
    return _RULES.get(name, "The {name} cannot take that value.").format(name=name.replace("_", " "))


def _check(details: Details, changed: set[str], recording: Recording) -> None:
    """Only what was changed is checked, so that a fault of the models' never blocks a verdict."""
    (earliest, latest), times = reach_of(recording), changed & {"start", "contact", "end"}
    if times and not details.start <= details.contact <= details.end:
        raise BadEdit("The start, the contact and the end must come in that order.")
    if not all(earliest - _EDGE_SECONDS <= getattr(details, name) <= latest + _EDGE_SECONDS for name in times):
        raise BadEdit(f"The recording starts at {earliest:.2f} s and ends at {latest:.2f} s. Give a time within it.")
    if "situation" in changed and details.situation not in (*situations(), words.HAZARD):
        raise BadEdit(f"No rule knows the situation {details.situation!r}. Choose one, and give it your own name.")
    place = (details.x, details.y)
    if changed & {"x", "y"} and place != (None, None) and not all(v is not None and 0 <= v <= 1 for v in place):
        raise BadEdit(_RULES["x"])
    if changed & {"camera", "ego"} and details.ego and details.camera == "fixed":
        raise BadEdit("A fixed camera has no vehicle of its own. Set the camera to moving, or clear that box.")
    if details.occurred_at and "occurred_at" in changed and not 1900 <= details.occurred_at.year <= 2999:
        raise BadEdit("Write the year in full, such as 2026.")
    for name in changed & {"severity", "camera_id"}:
        if not getattr(details, name):
            raise BadEdit(f"The {name.removesuffix('_id')} cannot be empty.")
    for name in changed:
        if isinstance(value := getattr(details, name), str) and len(value) > LONGEST_TEXT:
            raise BadEdit(f"The {name.replace('_', ' ')} is over the limit of {LONGEST_TEXT:,} characters. Shorten it.")
