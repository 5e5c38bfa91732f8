from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import JsonFlag, ProjectOption, print_json, stdout
from ror_assets.errors import RorError, some
from ror_assets.progress import notice


def prune(
    events: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Only these events, even if they are signed off.")
    ] = None,
    project: ProjectOption = Path(),
    older_than: Annotated[
        float | None, typer.Option(min=0, metavar="DAYS", help="Events logged so long ago, unless signed off.")
    ] = None,
    dismissed: Annotated[
        bool, typer.Option("--dismissed", help="Only dismissed events: all, or those of --older-than.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would go, and delete nothing.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Delete the evidence of dismissed or old events. With no choice here, as ror.yaml says."""
    from ror_assets.incidents.log import retention
    from ror_assets.incidents.log.store import IncidentLog
    from ror_assets.incidents.pages.outputs import write_outputs
    from ror_assets.project.config import load_project

    if events and (dismissed or older_than is not None):
        raise RorError("Give events' ids, or choose with --dismissed and --older-than, but not both.")
    loaded = load_project(project)
    days = 0 if dismissed and older_than is None else older_than
    log, rules = IncidentLog(loaded.root), retention.Rules(days, named=tuple(events or ()), only_dismissed=dismissed)
    rules = rules or retention.Rules.of(loaded.recipe.incidents.log)
    if not rules:
        raise RorError(
            "Nothing says what to delete. Give --dismissed, --older-than DAYS or events' ids, or set "
            "`incidents.log.keep_days` or `keep_dismissed_days` in ror.yaml."
        )
    pruned = retention.prune(log, rules, dry_run)
    if pruned.events and not dry_run:
        write_outputs(log)
    if pruned.still_shown:
        notice(f"The evidence of events that are kept also shows {some(pruned.still_shown)}.")
    if as_json:
        print_json({"dry_run": dry_run, **vars(pruned)})
        return
    statuses = ", ".join(f"{number:,} {status}" for status, number in pruned.by_status.items())
    count = f"Events: {statuses or 0}. Files: {len(pruned.files):,}, of {pruned.bytes / 1e6:,.1f} MB."
    stdout.print(f"{'Would delete' if dry_run else 'Deleted'} evidence. {count}", some(pruned.events, 20))
