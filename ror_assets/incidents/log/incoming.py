"""The clips of live events on their way into the log, and what a kill leaves of them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ror_assets.incidents.log.footage import evidence_folder
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.project.layout import WATCH_LOCK

_RECEIPT = ".moved"


def drafts(log: IncidentLog) -> Path:
    """Holds each clip until its event is in the log."""
    return log.folder / "incoming"


def receipt(log: IncidentLog, digest: str) -> Path:
    """Is there from before a clip is moved among the evidence until the log has its event."""
    return drafts(log) / f"{digest}{_RECEIPT}"


def leftovers(log: IncidentLog) -> list[Path]:
    """In the order in which to delete them. While `ror watch` runs, they are its work in hand."""
    with log.open() as transaction:
        moved = [one.stem for one in drafts(log).glob(f"*{_RECEIPT}") if not transaction.shows(one.stem)]
    return [*(file for digest in moved for file in evidence_folder(log, digest).glob("*")), *drafts(log).glob("*")]


def delete_leftovers(log: IncidentLog) -> None:
    for file in leftovers(log):
        with suppress(OSError):
            file.unlink()
            # Only if that was its last.
            file.parent.rmdir()


@contextmanager
def abandoned(log: IncidentLog) -> Iterator[list[Path]]:
    """The leftovers, unless `ror watch` is running. None can start within the block, if there are any."""
    found = []
    with ExitStack() as stack:
        if any(drafts(log).glob("*")):
            with suppress(Timeout):
                stack.enter_context(FileLock(log.root / WATCH_LOCK, blocking=False))
                found = leftovers(log)
        yield found
