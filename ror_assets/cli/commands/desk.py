import sys
from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import JsonFlag, ProjectOption, print_json
from ror_assets.progress import console


def desk(
    project: ProjectOption = Path(),
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 picks a free one.")] = 8766,
    new: Annotated[bool, typer.Option("--new", help="Start a project in that folder if it has none.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Watch, correct, sign off and hand over incidents, in the browser."""
    from ror_assets.incidents.desk.app import create_app
    from ror_assets.incidents.desk.opening import desk_log
    from ror_assets.incidents.desk.pack.clip import project_spotter
    from ror_assets.incidents.log.query import Filters, by_status
    from ror_assets.project.config import load_project
    from ror_assets.web.server import address, listen, serve

    log = desk_log(project, new)
    with log.open() as transaction:
        statuses = by_status(transaction, Filters())
    events, unchecked = sum(statuses.values()), statuses.get("new", 0)
    with listen(port) as listener:
        if as_json:
            print_json({"url": address(listener), "events": events, "new": unchecked})
        else:
            print(f"Desk at {address(listener)}")
        sys.stdout.flush()
        console.print(f"Events: {events}, of which {unchecked} to check. Every edit is saved at once, in {log.path}.")
        console.print("Ctrl-C stops the server.")
        serve(create_app(log, lambda: project_spotter(load_project(project))), listener)
