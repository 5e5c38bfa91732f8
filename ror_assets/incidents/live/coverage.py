"""Keeps account of one camera's time, so that what was not watched never reads as calm."""

import threading
import time
from dataclasses import replace

from ror_assets.incidents.live.sources import Source
from ror_assets.incidents.log.watching import NOT_RUNNING, Heard
from ror_assets.progress import notice

_SHORTEST_GAP = 1.0
_STUCK_SECONDS = 60
_CLOCK_IS_WRONG = 120
"""Seconds by which a camera's time may lie in the future."""
_UNSETTLED_SECONDS = 15
"""An event is known some seconds after its contact, so a kill or a fault loses the last seconds that were watched."""


class Coverage:
    def __init__(self, source: Source, earlier: Heard | None) -> None:
        self._lock, self._is_stream = threading.Lock(), isinstance(source.place, str)
        self._gaps: list[tuple[float, float, str]] = []
        self._reason: str | None = NOT_RUNNING if earlier else None
        heard_at, watched_to = (earlier.heard_at, earlier.watched_to) if earlier else (None, None)
        if self._is_stream and earlier and watched_to and earlier.reported_at:
            watched_to -= _UNSETTLED_SECONDS
        self._now = Heard(source.camera_id, source.shown, None, 0, heard_at, watched_to, "it has not been heard yet")
        self._began, self._said = time.time(), ""
        self._is_blank = False
        self._watched_at = heard_at or self._began
        """When the frame of `watched_to` was watched, on this machine's clock."""

    def heard(self) -> None:
        with self._lock:
            self._now = replace(self._now, heard_at=time.time())

    def watched(self, moment: float, longest_step: float = _SHORTEST_GAP) -> None:
        """A frame of this Unix time has been watched. A longer step from the last is a gap, even with no reason."""
        if self._is_blank:
            return
        with self._lock:
            last, end = self._on_one_clock(moment)
            if last is not None and end - last > (_SHORTEST_GAP if self._reason else 0) + longest_step:
                self._gaps.append((last, end, self._reason or "no video came"))
            was_lost, self._reason = self._now.problem, None
            self._now = replace(self._now, watched_to=max(moment, last or 0), problem=None)
        if was_lost:
            self._say("watching.")

    def _on_one_clock(self, moment: float) -> tuple[float | None, float]:
        """The last frame's time and this one's. Where only one lies in the future, this machine's stands in for it."""
        last, now = self._now.watched_to, time.time()
        then, self._watched_at = min(self._watched_at, now), now
        if last is None or abs(moment - last) <= _CLOCK_IS_WRONG:
            return last, moment
        was_ahead, is_ahead = last > then + _CLOCK_IS_WRONG, moment > now + _CLOCK_IS_WRONG
        if was_ahead and moment < last:
            return moment if is_ahead else then, moment
        return last, now if is_ahead and not was_ahead else moment

    def lost(self, reason: str) -> None:
        """A gap keeps the first reason that was given for it."""
        with self._lock:
            self._reason = self._reason or reason
            self._now = replace(self._now, problem=reason, watched_to=self._now.watched_to or self._began)
        self._say(f"not watched, as {reason}.")

    def failed(self, reason: str) -> None:
        """As `lost`, where the watcher went with all that it had not yet told."""
        with self._lock:
            if self._now.watched_to and not self._reason:
                self._now = replace(self._now, watched_to=self._now.watched_to - _UNSETTLED_SECONDS)
        self.lost(reason)

    def blank(self, is_blank: bool) -> None:
        """While the picture shows nothing, its frames do not count as watched."""
        if is_blank and not self._is_blank:
            self.failed("its picture is blank, or its lens is covered")
        self._is_blank = is_blank

    def warn(self, warning: str | None) -> None:
        if warning != self._now.warning:
            with self._lock:
                self._now = replace(self._now, warning=warning)
            self._say(f"{warning or 'it has caught up'}.")

    def take(self) -> tuple[Heard, list[tuple[float, float, str]]]:
        """How things stand, and the gaps that have ended since the last call."""
        is_late = self._is_stream and time.time() - max(self._now.watched_to or 0, self._began) > _STUCK_SECONDS
        if is_late and self._reason in (None, NOT_RUNNING):
            self.lost("no frame came that could be watched")
        with self._lock:
            gaps, self._gaps = self._gaps, []
            return self._now, gaps

    def _say(self, message: str) -> None:
        if message != self._said:
            self._said = message
            notice(f"{time.strftime('%H:%M:%S')} {self._now.camera_id}: {message}")
