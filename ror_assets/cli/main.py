"""The `ror` command. Commands import their work late, so that `ror --help` loads neither torch nor Dagster."""

import atexit
import gc
import importlib
import io
import pkgutil
import re
import sys

import typer

from ror_assets.cli import commands
from ror_assets.errors import RorError, full_disk_explained
from ror_assets.progress import console

_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _about() -> None:
    """Reason-or-Recite: tune, judge and score video-language models on traffic video, and write incident reports."""


for _found in pkgutil.iter_modules(commands.__path__):
    app.command(_found.name)(getattr(importlib.import_module(f"{commands.__name__}.{_found.name}"), _found.name))


def main() -> None:
    # Torch and Dagster make a million objects that last. Searching them for cycles took a quarter of a short run.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        # Any other command would quote it as a missing file, with its password.
        if sys.argv[1:2] != ["watch"] and any(re.match(r"(\w+=)?rtsps?:/", one, re.IGNORECASE) for one in sys.argv):
            raise RorError("Only `ror watch` takes a stream: ror watch NAME=rtsp://... -p DIR")
        with full_disk_explained():
            app(prog_name="ror")
    except (RorError, OSError) as error:
        console.print(f"Error: {error}", style="red")
        sys.exit(1)
