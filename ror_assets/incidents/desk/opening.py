"""The log that a desk opens. Cameras are set up before anything has been watched, so it may have to be made."""

from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.incidents.log.backups import backups, start_log
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.project.config import create_project, load_project, refuse_to_overwrite
from ror_assets.project.layout import CONFIG_FILE


def desk_log(folder: Path, may_start: bool) -> IncidentLog:
    """A project is started only on request: the empty desk of a mistyped folder would read as calm."""
    log = IncidentLog(folder.resolve())
    if log.exists():
        return log
    if (log.root / CONFIG_FILE).exists():
        load_project(log.root)
    elif backups(log):
        raise log.missing()
    elif may_start:
        refuse_to_overwrite(log.root, "-p")
        create_project(log.root, None, {})
    else:
        raise RorError(
            f"{log.root} has no incident log, and no {CONFIG_FILE}. Name the project with -p DIR, or add --new to "
            "start one there and set its cameras up."
        )
    start_log(log)
    return log
