"""Brings the project's files up to date with people's edits, without making anyone wait for it."""

import threading

from ror_assets.errors import RorError
from ror_assets.incidents.log.footage import keep_excerpt
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.pages.outputs import write_outputs
from ror_assets.progress import notice

_SECONDS_BETWEEN_CHECKS = 3
_WRITTEN_UP_TO = "the desk wrote the files up to change"


class Upkeep:
    """The log notes how far the files have got, so what a killed desk left undone is done by the next."""

    def __init__(self, log: IncidentLog) -> None:
        self._log = log
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self.problem: str | None = None
        """Why the files are behind the log, such as a CSV file that a spreadsheet program holds open."""

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        seen, is_last = None, False
        while not is_last:
            is_last = self._closing.wait(_SECONDS_BETWEEN_CHECKS)
            try:
                before, (seen, _) = seen, self._log.state()
                # With many events the files take seconds, so they wait for a pause in the edits.
                if is_last or seen == before:
                    self._catch_up()
            except (RorError, OSError) as error:
                if self.problem is None:
                    notice(str(error))
                self.problem = f"Your edits are in the log, but the CSV files and index.html are behind it: {error}"

    def _catch_up(self) -> None:
        with self._log.open() as transaction:
            written, latest = transaction.note(_WRITTEN_UP_TO, 0), transaction.changes()
            changed = [(one, transaction.recording(one.video_digest)) for one in transaction.changed_since(written)]
        if written != latest:
            for entry, recording in changed:
                if entry.listed and not entry.evidence_deleted:
                    keep_excerpt(self._log, recording, entry.details)
            write_outputs(self._log)
            with self._log.open(write=True) as transaction:
                transaction.set_note(_WRITTEN_UP_TO, latest)
        self.problem = None
