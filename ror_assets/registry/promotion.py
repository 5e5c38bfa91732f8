"""Moves the `champion` alias, and keeps the evidence for every decision with the version that it concerns."""

import math
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from ror_assets.errors import RorError
from ror_assets.files import write_json
from ror_assets.registry.champions import champion_version, move_alias, note, succession
from ror_assets.registry.gate import Ruling, blind_warning, how_sure, loses
from ror_assets.registry.tracking import Registry
from ror_assets.scoring.significance import Comparison

_FOLDER = "decisions"
WITHHELD = "withheld"
_LOSES = " But it loses to the blind baseline, so only `ror promote` promotes it."
_WITHDRAWN = " But the last champion was withdrawn in MLflow, so only `ror promote` promotes another."

Outcome = Literal["promoted", "forced", "refused", "unchanged", "rolled back", "withheld"]


@dataclass(frozen=True)
class Decision:
    version: int
    outcome: Outcome
    reason: str
    before: int | None
    after: int | None
    """With `before`, the champion's version."""
    time: str
    holdout: tuple[str, ...] = ()
    """The content hashes of the videos that it rests on."""
    holdout_uses: int = 0
    """Pairs of systems, this one included, compared on any of these videos."""
    comparison: Comparison | None = None
    against_blind: Comparison | None = None
    sureness: str = ""
    """In words, how sure its lead is over its rival and over the blind baseline."""
    warning: str = ""
    """That it loses to the blind baseline."""


_DECISION = TypeAdapter(Decision)


def observe(registry: Registry, name: str) -> Decision | None:
    """Record it if the alias was moved in MLflow. The version that a person displaced does not return by itself."""
    with registry.lock:
        now = succession(registry, name)
        (before,) = now.noted or [decision.after for decision in decisions(registry, name)[-1:]] or [None]
        if before == now.current:
            return None
        if now.current is not None:
            move = Decision(now.current, "promoted", "It was made the champion in MLflow.", before, now.current, _now())
        else:
            move = Decision(before or 0, "rolled back", "It was withdrawn in MLflow.", before, None, _now())
        _record(registry, name, move)
        _withhold(registry, name, before, True)
        _withhold(registry, name, now.current, False)
        note(registry, name, now.current, (*now.earlier, before), withdrawn=now.current is None)
        return move


def attempt_number(registry: Registry, name: str, version: int, rival: int, holdout: Collection[str]) -> int:
    """1, plus the earlier challenges to a champion. Each counts by the share of these videos that it was settled on."""
    videos = frozenset(holdout)
    earlier = {(one.version, one.before, frozenset(one.holdout)) for one in decisions(registry, name) if one.before}
    shared = sum(len(videos & used) for *_, used in earlier - {(version, rival, videos)})
    return 1 + math.ceil(shared / max(len(videos), 1))


def decide(
    registry: Registry, name: str, version: int, rival: int | None, ruling: Ruling, holdout: Collection[str]
) -> Decision:
    """Act on the ruling of `version` against `rival`, the champion when the comparison began.

    One that passes is withheld, for a person to `approve`, if it loses to the blind baseline or would fill a place that
    a person emptied.
    """
    doubt = _LOSES if loses(ruling.against_blind) else _WITHDRAWN if succession(registry, name).withdrawn else ""
    outcome: Outcome = "refused" if not ruling.passed else "withheld" if doubt else "promoted"
    sureness = [
        how_sure(ruling.comparison, "its untuned base" if rival is None else f"version {rival}"),
        how_sure(ruling.against_blind, "the blind baseline"),
    ]
    with registry.lock:
        videos = set(holdout)
        earlier = {(one.version, one.before) for one in decisions(registry, name) if not videos.isdisjoint(one.holdout)}
        decision = Decision(
            version,
            outcome,
            ruling.reason + (doubt if outcome == "withheld" else ""),
            before=rival,
            after=version if outcome == "promoted" else rival,
            time=_now(),
            holdout=tuple(sorted(videos)),
            holdout_uses=len(earlier | {(version, rival)}),
            comparison=ruling.comparison,
            against_blind=ruling.against_blind,
            sureness="\n".join(filter(None, sureness)),
            warning=blind_warning(ruling.against_blind),
        )
        return _carry_out(registry, name, decision)


def already_champion(registry: Registry, name: str, version: int) -> Decision:
    tags = registry.client.get_model_version(name, str(version)).tags
    said = {key: tags.get(key, "") for key in ("sureness", "warning")}
    return Decision(version, "unchanged", "It is the champion already.", version, version, _now(), **said)


def withheld(registry: Registry, name: str, version: int, rival: int | None) -> Decision | None:
    """A version that was rolled back would pass the same gate again, and so an unattended run would undo that."""
    if registry.client.get_model_version(name, str(version)).tags.get(WITHHELD) != "true":
        return None
    reason = "It was rolled back, or displaced in MLflow, so only `ror promote` considers it again."
    return Decision(version, "withheld", reason, rival, rival, _now())


def reconsider(registry: Registry, name: str, version: int) -> None:
    _withhold(registry, name, version, False)


def approve(registry: Registry, name: str, held: Decision) -> Decision:
    """Promote, at a person's word, a version that passed the gate and was withheld."""
    reason = held.reason.removesuffix(_LOSES).removesuffix(_WITHDRAWN)
    with registry.lock:
        return _carry_out(
            registry, name, replace(held, outcome="promoted", reason=reason, after=held.version, time=_now())
        )


def force(registry: Registry, name: str, refusal: Decision) -> Decision:
    """Promote a version that was refused. The refusal's evidence is recorded with the move."""
    with registry.lock:
        return _carry_out(registry, name, replace(refusal, outcome="forced", after=refusal.version, time=_now()))


def _carry_out(registry: Registry, name: str, decision: Decision) -> Decision:
    if champion_version(registry, name) != decision.before:
        raise RorError("The champion changed during the comparison. Run `ror promote` again.")
    # The alias moves last, so that a kill can never leave a champion without its evidence.
    _record(registry, name, decision)
    if decision.after != decision.before:
        move_alias(registry, name, decision.after)
        note(registry, name, decision.after, (*succession(registry, name).earlier, decision.before))
    return decision


def roll_back(registry: Registry, name: str) -> Decision:
    """Undo the latest move that has not been undone, wherever it was made. Undoing the first leaves no champion."""
    with registry.lock:
        observe(registry, name)
        now = succession(registry, name)
        usable = {None, *(int(one.version) for one in registry.versions(name) if registry.run_of(one))}
        earlier = [version for version in now.earlier if version in usable]
        while earlier and earlier[-1] == now.current:
            earlier.pop()
        previous = earlier.pop() if earlier else None
        if now.current is not None:
            undone = Decision(now.current, "rolled back", "Its promotion was undone.", now.current, previous, _now())
        elif previous is not None:
            undone = Decision(previous, "promoted", "The champion's withdrawal was undone.", None, previous, _now())
        else:
            raise RorError(f"`{name}` has no champion, so there is nothing to roll back.")
        _record(registry, name, undone)
        _withhold(registry, name, now.current, True)
        _withhold(registry, name, previous, False)
        move_alias(registry, name, previous)
        note(registry, name, previous, tuple(earlier))
        return undone


def decisions(registry: Registry, name: str) -> list[Decision]:
    """Every decision about this model, oldest first. They lie in the runs, which outlast a deleted version."""
    found = []
    for run in registry.runs(name):
        if (files := registry.files_of(run)).list_artifacts(_FOLDER):
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(files.download_artifacts(_FOLDER, scratch))
                found += [read_decision(path) for path in folder.glob("*.json")]
    return sorted(found, key=lambda decision: decision.time)


def latest_move(registry: Registry, name: str) -> Decision:
    """The decision that left the alias where it is."""
    champion = champion_version(registry, name)
    moves = [one for one in decisions(registry, name) if one.before != one.after]
    if moves and moves[-1].after == champion:
        return moves[-1]
    return Decision(champion or 0, "unchanged", "The alias was changed in MLflow.", champion, champion, _now())


def read_decision(path: Path) -> Decision:
    return _DECISION.validate_json(path.read_bytes())


def _record(registry: Registry, name: str, decision: Decision) -> None:
    version, recorded = str(decision.version), registry.version(name, decision.version)
    if recorded is None:
        return
    if run := registry.run_of(recorded):
        with tempfile.TemporaryDirectory() as scratch:
            write_json(file := Path(scratch, f"{decision.time.replace(':', '-')}.json"), decision)
            registry.files_of(run).log_artifact(str(file), _FOLDER)
    tags = {"decision": decision.outcome, "decision_reason": decision.reason, "decision_time": decision.time}
    if decision.holdout:
        tags |= {"holdout_uses": str(decision.holdout_uses), "sureness": decision.sureness}
        if decision.warning:
            tags["warning"] = decision.warning
        elif "warning" in recorded.tags:
            registry.client.delete_model_version_tag(name, version, "warning")
    if decision.outcome == "forced":
        tags["forced"] = "true"
    for key, value in tags.items():
        registry.client.set_model_version_tag(name, version, key, value)


def _withhold(registry: Registry, name: str, number: int | None, is_withheld: bool) -> None:
    """The run is tagged too, so that deleting the version does not let the same system back in under a new number."""
    if version := registry.version(name, number) if number else None:
        value = str(is_withheld).lower()
        registry.client.set_model_version_tag(name, str(number), WITHHELD, value)
        if registry.is_whole(version):
            registry.client.set_tag(version.run_id, WITHHELD, value)


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
