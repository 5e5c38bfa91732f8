import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic_core import to_json

from ror_assets.cli.output import ProjectOption

if TYPE_CHECKING:
    from ror_assets.incidents.log.reporting import EventRow


def watch(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SOURCE]...", help="NAME=rtsp://..., NAME=FOLDER, or a camera in ror.yaml. By default all."
        ),
    ] = None,
    project: ProjectOption = Path(),
    webhook: Annotated[
        str | None, typer.Option(metavar="URL", envvar="ROR_WEBHOOK", help="Gets a JSON POST for each event.")
    ] = None,
    desk_url: Annotated[
        str, typer.Option(metavar="URL", help="Where an alert's reader finds the desk.")
    ] = "http://127.0.0.1:8766",
    as_json: Annotated[bool, typer.Option("--json", help="Print each event as one line of JSON.")] = False,
) -> None:
    """Watch streams or recorders' folders until stopped, and log their events."""
    from ror_assets.api import watching

    def show(row: "EventRow") -> None:
        line = f"{row.occurred_at} {row.camera_id}: {row.title}, {row.confidence:.0%} ({row.event_id}). {row.text}"
        sys.stdout.write((to_json(row).decode() if as_json else line) + "\n")
        sys.stdout.flush()

    stopping = threading.Event()

    def stop(number: int, _: object) -> None:
        stopping.set()
        # A second one does not wait.
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    watching.watch(sources or [], project, webhook=webhook, desk_url=desk_url, on_event=show, stopping=stopping)
