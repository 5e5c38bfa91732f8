"""One camera's thread: its feed goes through its watcher, and what that finds is queued for the log."""

import queue
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ror_assets.files import write_bytes, write_text
from ror_assets.incidents.cameras import STILL_SIZE, still_path
from ror_assets.incidents.live.catches import Catch, catch
from ror_assets.incidents.live.coverage import Coverage
from ror_assets.incidents.live.feed import Feed
from ror_assets.incidents.live.sifting import Sieve
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.perception.camera import CameraSetup
from ror_assets.perception.pictures import is_blank
from ror_assets.perception.records import Frame
from ror_assets.perception.scene.memory import Memory
from ror_assets.progress import notice
from ror_assets.video.encode import jpeg

if TYPE_CHECKING:
    from ror_assets.perception.watcher import Watcher

MakeWatcher = Callable[[CameraSetup, Memory], "Watcher"]

_SAVE_EVERY = 60
_LOOK_EVERY, _BLANK_FOR = 1.0, 12.0
"""Seconds. A feed's clock leaps by less at a break."""
_PAUSE_AFTER_A_FAULT = 5.0


class Station:
    def __init__(
        self,
        log: IncidentLog,
        setup: CameraSetup,
        feed: Feed,
        coverage: Coverage,
        make_watcher: MakeWatcher,
        caught: queue.SimpleQueue[Catch],
        stopping: threading.Event,
    ) -> None:
        self.setup = setup
        """A new one takes effect at the next frame."""
        self.feed, self.coverage, self._log, self._caught = feed, coverage, log, caught
        self._still = still_path(log.root, setup.camera_id)
        self._memory_file, self._memory = self._still.with_suffix(".memory"), Memory()
        # A camera whose memory is lost learns again.
        with suppress(FileNotFoundError, ValueError):
            self._memory = Memory.loads(self._memory_file.read_text())
        self._make_watcher, self._stopping = make_watcher, stopping
        self._watcher, self._sieve, self._save_due = make_watcher(setup, self._memory), Sieve(), 0.0
        self._shown_at = 0.0
        """When the picture last showed something."""
        self.thread = threading.Thread(target=self._run, daemon=True, name=setup.camera_id)

    def _run(self) -> None:
        """A fault in watching one camera is a gap in that camera's time, and stops no other."""
        told = ""
        while not self._stopping.is_set():
            try:
                for frame in self.feed.frames(self._watcher.wants):
                    self._watch(frame)
            except Exception as error:
                if told != (told := traceback.format_exc()):
                    notice(told)
                self.coverage.failed(f"watching it failed ({type(error).__name__})")
                self._watcher = self._make_watcher(self.setup, self._memory)
                self._stopping.wait(_PAUSE_AFTER_A_FAULT)
        self._save(None)

    def _watch(self, frame: Frame | None) -> None:
        self._watcher.camera = self.setup
        found = self._watcher.feed(frame) if frame else self._watcher.finish()
        for occurrence in self._sieve.sift(found, frame.time if frame else None):
            if not self.feed.is_settled(occurrence.at):
                self._caught.put(catch(self._log, self.setup.camera_id, self.feed, occurrence))
        if frame and frame.time >= self._shown_at + _LOOK_EVERY:
            self._shown_at = self._shown_at if is_blank(frame.image) else frame.time
            self.coverage.blank(frame.time - self._shown_at > _BLANK_FOR)
        if frame and time.monotonic() > self._save_due:
            self._save_due = time.monotonic() + _SAVE_EVERY
            self._save(frame)

    def _save(self, frame: Frame | None) -> None:
        # Whoever writes the log says what is wrong with the disk.
        with suppress(OSError):
            write_text(self._memory_file, self._memory.dumps())
            if frame:
                write_bytes(self._still, jpeg(frame.image, STILL_SIZE))


class InTurn:
    """Lets the cameras' threads share one object, such as the networks, by calling it one at a time."""

    def __init__(self, shared: object) -> None:
        self._shared, self._lock = shared, threading.RLock()

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._shared, name)

        def in_turn(*arguments: Any, **keywords: Any) -> Any:
            with self._lock:
                return value(*arguments, **keywords)

        return in_turn if callable(value) else value
