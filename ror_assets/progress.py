"""Progress and notices, always on stderr."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

Step = TypeVar("Step")

# Messages quote users' text, which must not be read as Rich markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_SECONDS_BEFORE_THE_FIRST_LINE = 10
_SECONDS_BETWEEN_LOG_LINES = 30

_listeners: list[Callable[[str], object]] = []


def notice(message: str) -> None:
    # It may quote a file name that is not UTF-8.
    message = message.encode(errors="backslashreplace").decode()
    console.print(message, style="yellow")
    for listener in _listeners:
        listener(message)


@contextmanager
def heard_notices(listener: Callable[[str], object]) -> Iterator[list[str]]:
    """Also pass on the notices that any thread gives during the block, and yield them as a list."""
    heard: list[str] = []
    _listeners.extend([heard.append, listener])
    try:
        yield heard
    finally:
        del _listeners[-2:]


@contextmanager
def silence() -> Iterator[None]:
    """Show no progress and no notice during the block."""
    before, console.quiet = console.quiet, True
    try:
        yield
    finally:
        console.quiet = before


def duration(seconds: float) -> str:
    """As coarse as an estimate deserves."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 48 * 3600 else f"{seconds / 86400:.1f} days"


class _Pace:
    """The speed over the later half of the time so far: a resumed run begins with stored work that takes none."""

    def __init__(self, total: float) -> None:
        self.total, self.done = total, 0.0
        self._began = time.monotonic()
        self._marks = deque([(self._began, 0.0)])

    def advance(self, amount: float) -> None:
        now = time.monotonic()
        self.done += amount
        self._marks.append((now, self.done))
        while len(self._marks) > 2 and self._marks[1][0] <= (self._began + now) / 2:
            self._marks.popleft()

    def __str__(self) -> str:
        (then, done_then), (now, _) = self._marks[0], self._marks[-1]
        count = f"{min(self.done, self.total):,.0f} of {self.total:,.0f}"
        # A sliver of work after a pause, such as a model's loading, would promise hours.
        if not done_then + 1 <= self.done < self.total:
            return count
        return f"{count}, about {duration((self.total - self.done) * (now - then) / (self.done - done_then))} left"


@contextmanager
def meter(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount of work just done. A terminal shows a bar, a log a line now and then.

    Count in a unit that takes even time, such as frames: counted in videos, one long video shows no progress at all.
    """
    pace, due = _Pace(total), time.monotonic() + _SECONDS_BEFORE_THE_FIRST_LINE
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[pace]}", markup=False),
    )
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(description, total=total, pace=str(pace))

        def advance(amount: float) -> None:
            nonlocal due
            pace.advance(amount)
            if console.is_terminal:
                bar.update(task, completed=pace.done, pace=str(pace))
            elif time.monotonic() > due and pace.done < total:
                console.print(f"  {description}: {pace}")
                due = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES

        yield advance


def track(steps: Iterable[Step], description: str, total: int) -> Iterator[Step]:
    """A meter that counts steps."""
    with meter(description, total) as advance:
        for step in steps:
            yield step
            advance(1)
