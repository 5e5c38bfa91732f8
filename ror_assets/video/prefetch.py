"""Loads the next clips while the model works on this one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Loaded = TypeVar("Loaded")


def ahead(items: Iterable[Item], load: Callable[[Item], Loaded], depth: int = 2) -> Iterator[tuple[Item, Loaded]]:
    """Yield each item with `load(item)`, in order, while a thread loads up to `depth` more.

    `items` is read on the caller's thread. A failed load raises when its turn comes.
    """
    waiting: deque[tuple[Item, Future[Loaded]]] = deque()

    def oldest() -> tuple[Item, Loaded]:
        item, loading = waiting.popleft()
        return item, loading.result()

    pool = ThreadPoolExecutor(1, "prefetch")
    try:
        for item in items:
            waiting.append((item, pool.submit(load, item)))
            if len(waiting) > depth:
                yield oldest()
        while waiting:
            yield oldest()
    finally:
        pool.shutdown(cancel_futures=True)
