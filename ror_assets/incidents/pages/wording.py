"""An event's fields in plain words, for the desk, the pack and `index.html`. The challenge's words stay in its file."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter

from ror_assets.incidents.events.words import heading, situation_of
from ror_assets.incidents.log.records import Entry
from ror_assets.incidents.records import Report
from ror_assets.incidents.vocabulary import DETECTIONS, LABELS, SEVERITIES
from ror_assets.perception.records import CollisionType, Party

NO_TIME = "Time not known"
COLLISION_TYPES: dict[CollisionType, str] = {
    "side": "Side impact",
    "rear-end": "Rear-end",
    "head-on": "Head-on",
    "sideswipe": "Sideswipe",
    "single": "Single vehicle",
}
# The challenge's other severities say only that the camera's vehicle took no part.
OUTCOMES = {
    SEVERITIES[1]: "The camera's vehicle drove on",
    SEVERITIES[2]: "The camera's vehicle could not drive on",
    SEVERITIES[3]: "The camera's vehicle hit a person",
    SEVERITIES[5]: "Several vehicles hit the camera's vehicle",
}
FIELDS = {
    "text": "What happened",
    "label": "Own type",
    "situation": "Type",
    "severity": "Outcome",
    "collision_type": "Collision",
    "before": "Scene before",
    "camera_id": "Camera",
    "camera": "Mount",
    "ego": "Own vehicle",
    "occurred_at": "Date and time",
    "x": "Place across",
    "y": "Place down",
    "regions": "Regions to blur",
}
_MANOEUVRES = {"straight": "going straight", "turning": "turning", "stopped": "stopped"}
_AFTER = {"rests": "comes to rest", "drives on": "drives on"}
_PARTIES, _MOMENT = TypeAdapter(list[Party]), TypeAdapter(datetime)


@dataclass(frozen=True)
class Difference:
    name: str
    before: str
    after: str


def field_name(name: str) -> str:
    return FIELDS.get(name, name.capitalize())


def outcome(severity: str) -> str:
    """Empty where the severity adds nothing to the event's title."""
    return OUTCOMES.get(severity, "" if severity in SEVERITIES else severity)


def title_of(report: Report) -> str:
    if report.label not in LABELS:
        return report.label[:1].upper() + report.label[1:]
    return heading(situation_of(report.label, DETECTIONS[report.detection], bool(report.ego_involved)))


def named(party: Party) -> str:
    return f"{party.colour} {party.kind}" if party.colour else party.kind


def described(party: Party) -> str:
    origin = party.origin and f"from the {party.origin}"
    more = ", ".join(filter(None, (origin, _MANOEUVRES.get(party.manoeuvre or ""), _AFTER.get(party.after or ""))))
    return f"{named(party)} ({more})" if more else named(party)


def when(moment: datetime | None) -> str:
    """On the camera's clock, with its offset if that is known."""
    if moment is None:
        return NO_TIME
    offset = moment.isoformat(timespec="seconds")[len("2026-03-14T08:15:02") :]
    return f"{moment:%Y-%m-%d %H:%M:%S}{' UTC' * bool(offset)}{offset.removeprefix('+00:00')}"


def worded(name: str, value: Any) -> str:
    """A field's value, as a record or as the history's JSON holds it. Empty where there is none to tell."""
    if value is None:
        return ""
    match name:
        case "parties":
            return ", ".join(map(described, _PARTIES.validate_python(value)))
        case "regions":
            return str(len(value))
        case "start" | "contact" | "end":
            return f"{value:.2f} s"
        case "ego":
            return "yes" if value else "no"
        case "occurred_at":
            return when(_MOMENT.validate_python(value))
        case "situation":
            return heading(value)
        case "label":
            return "" if value in LABELS else value
        case "severity":
            return outcome(value)
        case "collision_type":
            return COLLISION_TYPES[value]
    return str(value)


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Difference]:
    """Of the fields of `before`, those that read differently."""
    if "label" in before and "situation" not in before and {before["label"], after["label"]} <= set(LABELS):
        # Logs from before events had a situation say only which label was corrected.
        before, after = ({**one, "situation": _situation(one)} for one in (before, after))
    words = ((name, worded(name, before[name]), worded(name, after[name])) for name in before if name != "listed")
    return [Difference(field_name(name), old or "nothing", new or "nothing") for name, old, new in words if old != new]


def _situation(values: Mapping[str, Any]) -> str:
    return situation_of(values["label"], values.get("kind") or DETECTIONS[LABELS[values["label"]].detections[-1]])


def corrections(entry: Entry) -> list[Difference]:
    """Where people differ from the models."""
    return differences({name: getattr(entry.said, name) for name in entry.corrected}, dict(entry.details))
