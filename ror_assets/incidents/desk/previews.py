"""Makes hand-over clips in the background, so that people see one before it is packed."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ror_assets.incidents.desk.media import Shelf
from ror_assets.incidents.desk.pack.bundle import Contents, pack_page, write_pack
from ror_assets.incidents.desk.pack.clip import Cut, Spotter, write_clip
from ror_assets.incidents.log.edits import StaleEdit, person
from ror_assets.incidents.log.footage import cutting_of
from ror_assets.incidents.log.records import Entry
from ror_assets.incidents.log.store import IncidentLog


@dataclass(frozen=True)
class Preview:
    key: str
    """Names exactly this clip."""
    start: float
    end: float
    progress: float
    url: str | None
    """None until the clip is ready."""


@dataclass(frozen=True)
class Order:
    """A pack, as someone has seen it."""

    who: str
    revision: int
    key: str
    blur: bool = True
    with_note: bool = False


class Previews:
    """One clip at a time, as the detector takes all of the machine."""

    def __init__(self, log: IncidentLog, shelf: Shelf, spotter: Callable[[], Spotter]) -> None:
        self._log, self._shelf, self._spotter = log, shelf, cache(spotter)
        self._worker = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._jobs: dict[str, Future[Path]] = {}
        self._progress: dict[str, float] = {}
        self._is_closed = False

    def ask(self, entry: Entry, blur: bool) -> Preview:
        """Starts the clip, or says how far it is. A failure is raised once, so that asking again tries again."""
        cut = self._cut(entry, blur)
        key, name = cut.key, f"{cut.key}.mp4"
        with self._lock:
            if key not in self._jobs and not self._shelf.find(name):
                self._jobs[key] = self._worker.submit(self._shelf.get, name, lambda path: self._write(cut, path))
            if job := self._jobs.get(key):
                if not job.done():
                    return Preview(key, *cut.cutting.span, self._progress.get(key, 0), None)
                self._progress.pop(key, None)
                self._jobs.pop(key).result()
        return Preview(key, *cut.cutting.span, 1, f"/made/{name}")

    def page(self, entry: Entry, order: Order) -> str:
        return pack_page(self._log, self._contents(entry, order), f"/made/{order.key}.mp4")

    def hand_over(self, entry: Entry, order: Order) -> str:
        """Packs the very clip that was seen. Gives the pack's address."""
        contents = self._contents(entry, order)
        return f"/made/{self._shelf.add('.zip', lambda path: write_pack(self._log, contents, path))}"

    def close(self) -> None:
        self._is_closed = True
        self._worker.shutdown(cancel_futures=True)

    def _contents(self, entry: Entry, order: Order) -> Contents:
        cut = self._cut(entry, order.blur)
        clip = self._shelf.find(f"{cut.key}.mp4")
        if (entry.revision, cut.key) != (order.revision, order.key) or clip is None:
            raise StaleEdit("This event has changed since the preview was made. Look at the new one first.")
        return Contents(entry, cut, clip, person(order.who), order.with_note)

    def _cut(self, entry: Entry, blur: bool) -> Cut:
        spotter = self._spotter() if blur else None
        return Cut(cutting_of(self._log, entry), entry.details.regions, spotter, entry.details.camera)

    def _write(self, cut: Cut, path: Path) -> None:
        def pace(frames: list[int]) -> Iterator[int]:
            for done, frame in enumerate(frames, start=1):
                if self._is_closed:
                    raise CancelledError
                yield frame
                self._progress[cut.key] = done / (len(frames) + 2)

        write_clip(cut, path, pace)
