"""Progress and notices, always on stderr."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

Step = TypeVar("Step")

# Messages quote users' text, which must not be read as Rich markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_SECONDS_BETWEEN_LOG_LINES = 30


def notice(message: str) -> None:
    console.print(message, style="yellow")


def track(steps: Iterable[Step], description: str, total: int) -> Iterator[Step]:
    """Show a bar on a terminal, and a line now and then in a log."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    logged = time.monotonic()
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(description, total=total)
        for done, step in enumerate(steps, start=1):
            yield step
            bar.advance(task)
            if not console.is_terminal and time.monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES:
                console.print(f"  {description}: {done} of {total}")
                logged = time.monotonic()
