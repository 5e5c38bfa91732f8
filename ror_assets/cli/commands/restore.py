from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import JsonFlag, ProjectOption, print_json, stdout


def restore(
    backup: Annotated[
        Path | None, typer.Argument(exists=True, dir_okay=False, help="By default the newest in incident_log/backups/.")
    ] = None,
    project: ProjectOption = Path(),
    as_json: JsonFlag = False,
) -> None:
    """Bring the incident log back from a backup."""
    from ror_assets.incidents.log import backups
    from ror_assets.incidents.log.store import IncidentLog
    from ror_assets.project.config import load_project

    log = IncidentLog(load_project(project).root)
    used, aside = backups.restore(log, backup)
    with log.open() as transaction:
        entries = transaction.entries()
    checked = sum(entry.is_checked for entry in entries)
    if as_json:
        print_json({"backup": used, "replaced": aside, "events": len(entries), "checked": checked})
        return
    stdout.print(f"Restored {used}. Events: {len(entries):,}, of which people checked {checked:,}.", soft_wrap=True)
    if aside:
        stdout.print(f"The log that was there is kept as {aside}.", soft_wrap=True)
