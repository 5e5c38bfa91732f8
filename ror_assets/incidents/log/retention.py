"""Deletes evidence, which shows people. The events and their verdicts stay in the log."""

import shutil
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from ror_assets.incidents.log.footage import evidence_folder, excerpt_of, excerpts
from ror_assets.incidents.log.incoming import abandoned
from ror_assets.incidents.log.records import Entry
from ror_assets.incidents.log.search import VECTORS
from ror_assets.incidents.log.store import IncidentLog, Transaction, now
from ror_assets.project.layout import PAGE_PICTURES, WHOLE_COPIES
from ror_assets.project.settings.incident_log import LogSettings

_HASH_IN_NAMES = 20


@dataclass(frozen=True)
class Rules:
    keep_days: float | None = None
    keep_dismissed_days: float | None = None
    named: Collection[str] = ()
    """The ids of events whose evidence goes whatever their age and status."""
    only_dismissed: bool = False
    """Whether `keep_days` spares every event that is not dismissed."""

    @classmethod
    def of(cls, settings: LogSettings) -> "Rules":
        return cls(settings.keep_days, settings.keep_dismissed_days)

    def __bool__(self) -> bool:
        return self != Rules()

    def delete(self, entry: Entry) -> bool:
        def is_older(days: float | None, since: datetime) -> bool:
            return days is not None and (now() - since) / timedelta(days=1) >= days

        was_dismissed = entry.status == "dismissed" and is_older(self.keep_dismissed_days, entry.changed_at or now())
        may_age = entry.status == "dismissed" if self.only_dismissed else entry.status != "signed off"
        is_old = may_age and is_older(self.keep_days, entry.logged_at)
        return entry.event_id in self.named or was_dismissed or is_old


@dataclass(frozen=True)
class Pruned:
    events: list[str]
    files: list[Path]
    bytes: int
    still_shown: list[str]
    """Those of the events that lie within the evidence of another, which is kept."""
    by_status: dict[str, int]


def prune(log: IncidentLog, rules: Rules, dry_run: bool = False) -> Pruned:
    """The log says first that evidence is deleted. So nothing cuts it again, and a kill is made up for next time."""
    with abandoned(log) as unlogged:
        return _prune(log, rules, unlogged, dry_run)


def _prune(log: IncidentLog, rules: Rules, unlogged: Sequence[Path], dry_run: bool) -> Pruned:
    with log.open(write=not dry_run) as transaction:
        for event_id in rules.named:
            transaction.entry(event_id)
        entries = transaction.entries("TRUE")
        due = [entry for entry in entries if not entry.evidence_deleted and rules.delete(entry)]
        gone = {entry.event_id for entry in (*due, *(one for one in entries if one.evidence_deleted))}
        digests = {entry.video_digest for entry in entries if entry.event_id in gone}
        staying = [one for one in entries if one.listed and one.video_digest in digests and one.event_id not in gone]
        needed = _excerpts_of(log, transaction, staying)
        files = [one.path for digest in sorted(digests) for one in excerpts(log, digest) if one.path not in needed]
        files += unlogged
        shown = [entry.event_id for entry in due if _excerpts_of(log, transaction, [entry]) & needed]
        size, by_status = sum(file.stat().st_size for file in files), Counter[str](entry.status for entry in due)
        pruned = Pruned([entry.event_id for entry in due], files, size, shown, dict(by_status))
        if dry_run:
            return pruned
        for entry in due:
            transaction.put(replace(entry, evidence_deleted=True))
        if due:
            transaction.outdate_outputs()
    if due or files:
        _delete(log, files, {entry.video_digest for entry in due} | {file.parent.name for file in files})
    return pruned


def _excerpts_of(log: IncidentLog, transaction: Transaction, entries: Sequence[Entry]) -> set[Path]:
    found = (excerpt_of(log, transaction.recording(one.video_digest).video, one.details) for one in entries)
    return {excerpt.path for excerpt in found if excerpt}


def _delete(log: IncidentLog, files: Sequence[Path], digests: Collection[str]) -> None:
    """Also the pictures and vectors that were made from them. Those that are still needed are made again."""
    for copies in ("stores/desk", WHOLE_COPIES):
        shutil.rmtree(log.root / copies, ignore_errors=True)
    prefixes = {digest[:_HASH_IN_NAMES] for digest in digests}
    made = (path for folder in (log.root / PAGE_PICTURES, log.root / "stores" / VECTORS) for path in folder.glob("*"))
    for path in (*(path for path in made if path.name[:_HASH_IN_NAMES] in prefixes), *files):
        path.unlink(missing_ok=True)
    for folder in (evidence_folder(log, digest) for digest in digests):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
