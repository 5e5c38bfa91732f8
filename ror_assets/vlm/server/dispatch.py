"""Runs requests side by side, in the order that suits a server's prefix cache."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import PriorityQueue
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")

# Requests read ahead for each one that is open: enough clips to fill the server while each waits for its first reply.
_READ_AHEAD = 4


@dataclass(frozen=True)
class Group(Generic[Result]):
    calls: tuple[Callable[[], Result], ...]
    first_alone: bool
    """The calls share a prefix that the server has not seen. Sent together, each would compute it again."""


@dataclass(order=True)
class _Job:
    turn: int
    call: Callable[[], Any] | None = field(compare=False, default=None)
    """None ends the worker that takes it."""
    result: Future[Any] = field(compare=False, default_factory=Future)
    followers: list["_Job"] = field(compare=False, default_factory=list)


class _Workers:
    """Earlier jobs go first, so a clip's requests are served while its prefix is still cached."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.started = 0
        self.queue: PriorityQueue[_Job] = PriorityQueue()
        self.turns = itertools.count()
        self.failure: Exception | None = None

    def submit(self, group: Group[Result]) -> list[Future[Result]]:
        jobs = [_Job(next(self.turns), call) for call in group.calls]
        ready = jobs[:1] if group.first_alone else jobs
        if ready:
            ready[0].followers = jobs[len(ready) :]
        for job in ready:
            self.queue.put(job)
        for _ in range(min(len(jobs), self.most - self.started)):
            # Daemons, so that Ctrl-C does not wait for open requests.
            threading.Thread(target=self._work, daemon=True, name="ror-server-request").start()
            self.started += 1
        return [job.result for job in jobs]

    def stop(self) -> None:
        for _ in range(self.started):
            self.queue.put(_Job(-1))

    def _work(self) -> None:
        while (job := self.queue.get()).call:
            try:
                if self.failure:
                    job.result.set_exception(self.failure)
                else:
                    job.result.set_result(job.call())
            except Exception as error:
                self.failure = error
                job.result.set_exception(error)
            for follower in job.followers:
                self.queue.put(follower)


def dispatch(groups: Iterable[Group[Result]], concurrency: int) -> Iterator[list[Result]]:
    """Yield each group's results in order. After a call raises, no other is begun."""
    workers = _Workers(concurrency)
    waiting: deque[list[Future[Result]]] = deque()

    def must_hand_over() -> bool:
        full = len(waiting) > 1 and sum(map(len, waiting)) >= _READ_AHEAD * concurrency
        return full or all(future.done() for future in waiting[0])

    try:
        for group in groups:
            waiting.append(workers.submit(group))
            while waiting and must_hand_over():
                yield [future.result() for future in waiting.popleft()]
        while waiting:
            yield [future.result() for future in waiting.popleft()]
    finally:
        workers.stop()
