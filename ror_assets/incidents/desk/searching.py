"""Searches footage by description in the background, as the first search looks at all of it."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

from ror_assets.incidents.log.search import FootageSearch, Hit

_MOST_HITS = 40


@dataclass(frozen=True)
class Found:
    progress: float
    rows: list[Hit] | None
    """None until the search is done."""


class Searches:
    def __init__(self, search: Callable[[], FootageSearch]) -> None:
        self._search = cache(search)
        self._worker = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._jobs: dict[tuple[str, str], Future[list[Hit]]] = {}
        self._progress, self._is_closed = 0.0, False

    def ask(self, text: str, among: str) -> Found:
        """Starts the search, or says how far it is. A result is given once, so that asking again sees new footage."""
        key = (text, among)
        with self._lock:
            if key not in self._jobs:
                self._jobs[key] = self._worker.submit(self._find, *key)
            if self._jobs[key].done():
                return Found(1, self._jobs.pop(key).result())
            return Found(self._progress, None)

    def close(self) -> None:
        self._is_closed = True
        self._worker.shutdown(cancel_futures=True)

    def _find(self, text: str, among: str) -> list[Hit]:
        self._progress = 0
        self._search().index(self._advance, among)
        return self._search().find(text, _MOST_HITS, among)

    def _advance(self, done: int, total: int) -> None:
        if self._is_closed:
            raise CancelledError
        self._progress = done / max(total, 1)
