"""The frames of a recorder's folder. Its files wait, so nothing is shed, and a restart goes on where it left off."""

import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import av

from ror_assets.errors import RorError
from ror_assets.incidents.live.coverage import Coverage
from ror_assets.incidents.live.feed import BREAK_SECONDS, Origin, display_for
from ror_assets.incidents.live.listing import File
from ror_assets.incidents.live.pieces import Piece, seam_after, write_between
from ror_assets.incidents.live.shelf import Shelf
from ror_assets.incidents.log.twins import ARRIVAL
from ror_assets.incidents.log.watching import Bookmark
from ror_assets.incidents.recordings.growing import frames_from, length_of, marks_at, opening_of
from ror_assets.incidents.recordings.seams import CLOCK_ERROR, FRAMES_BESIDE
from ror_assets.perception.records import Frame
from ror_assets.progress import notice
from ror_assets.video.names import by_value

_LOOK_SECONDS = 1.0
_REST_PER_SECOND_OF_LISTING = 10
"""So a folder with months of files is looked at less often."""
_WHOLE_AFTER, _UNREADABLE_AFTER = 2.0, 30.0
"""Seconds without a change, after which a file is read to its very end, and is given up if it cannot be."""
_SETTLED_AFTER, _LEAD_IN = 20.0, 15.0
"""An event is known within the first. After a restart, the second is watched again to lead into what is not."""
_KEPT_SECONDS = 90
_FAR_BEHIND = 120
_LEAST_PATIENCE, _PATIENCE_IN_FILES = 5.0, 1.2
"""The next file is awaited for so many seconds, and so many times the length of the last."""
_SILENT_AFTER_PATIENCE = 30.0
_A_MOMENT = 1e-4
_READ_ERRORS = (RorError, OSError, av.FFmpegError)


class FolderFeed:
    def __init__(
        self, shelf: Shelf, time_of: Callable[[Path], datetime | None], coverage: Coverage, stopping: threading.Event
    ) -> None:
        self._shelf, self._listing = shelf, shelf.listing
        self._time_of, self._coverage, self._stopping = time_of, coverage, stopping
        self._pieces: list[Piece] = []
        self._reached, self._is_open, self._is_unusable = 0.0, False, False
        self._fed_at, self._last_fed = time.time(), 0.0
        """When the last video came, and how many seconds it held."""

    def frames(self, wants: Callable[[float], bool]) -> Iterator[Frame | None]:
        while not self._stopping.is_set():
            listed_at, began = time.time(), time.thread_time()
            waiting = self._waiting()
            pause = max(_LOOK_SECONDS, _REST_PER_SECOND_OF_LISTING * (time.thread_time() - began))
            for place, (name, file) in enumerate(waiting, 1):
                is_whole = place < len(waiting) or abs(time.time() - file.touched) > _WHOLE_AFTER
                try:
                    if not self._stopping.is_set() and (piece := (yield from self._piece_for(name, file, is_whole))):
                        yield from self._read(piece, file, is_whole, wants)
                except _READ_ERRORS as error:
                    self._give_up_if_final(name, file, error)
            overdue = listed_at - self._fed_at - _LEAST_PATIENCE - _PATIENCE_IN_FILES * self._last_fed
            if overdue > 0 and not self._stopping.is_set():
                self._coverage.warn(None)
                yield from self._close()
            if overdue > _SILENT_AFTER_PATIENCE and not self._is_unusable:
                self._coverage.lost("its recorder wrote nothing that can be read")
            self._stopping.wait(pause)

    def _waiting(self) -> list[tuple[str, File]]:
        files: dict[str, File] = {}
        problem = None
        try:
            if not (files := self._listing.files()) and (stranger := self._listing.stranger):
                problem = f"its folder has only files that name another camera, such as {stranger}"
        except OSError as error:
            problem = f"its folder cannot be read ({error.strerror})"
        self._is_unusable = problem is not None
        if problem:
            self._coverage.lost(problem)
        # An empty folder may be a disk that is not mounted.
        if files:
            self._follow_renames(files)
            self._shelf.take_stock(files)
        read = {name: one.state for name, one in self._shelf.bookmarks.items() if one.is_done}
        read |= {piece.name: piece.state_read for piece in self._pieces}

        def order(one: tuple[str, File]) -> tuple[float, tuple[str, str]]:
            named = self._time_of(self._listing.folder / one[0])
            return named.timestamp() if named else one[1].modified, by_value(one[0])

        return sorted(((name, file) for name, file in files.items() if read.get(name) != file.state), key=order)

    def _follow_renames(self, files: Mapping[str, File]) -> None:
        """Some recorders give a file its name when they finish it, and use the first name again."""
        lost = {one.inode: one for one in self._pieces if one.name not in files or files[one.name].inode != one.inode}
        for name in files.keys() - self._shelf.bookmarks.keys() if lost else ():
            with suppress(*_READ_ERRORS):
                if (piece := lost.get(files[name].inode)) and piece.opening == opening_of(self._listing.folder / name):
                    self._shelf.rename(piece.name, name)
                    piece.name, piece.path = name, self._listing.folder / name

    def _give_up_if_final(self, name: str, file: File, error: Exception) -> None:
        """An MP4 file cannot be read until its recorder has finished it."""
        if abs(time.time() - file.touched) > _UNREADABLE_AFTER:
            notice(f"{self._listing.folder / name} is passed over. {error}")
            self._pieces = [piece for piece in self._pieces if piece.name != name]
            self._shelf.mark(name, Bookmark(file.state, is_done=True))

    def _piece_for(self, name: str, file: File, is_whole: bool) -> Generator[None, None, Piece | None]:
        """The piece to go on with, or None if the file has nothing new. Closes a recording that it does not join."""
        path = self._listing.folder / name
        opening, known = opening_of(path), self._shelf.bookmarks.get(name)
        piece = next((one for one in self._pieces if (one.name, one.opening) == (name, opening)), None)
        if piece and piece is self._pieces[-1] and self._is_open:
            return piece
        known = known if known and known.opening == opening else None
        seen = piece.length if piece else known.settled if known and known.is_done else None
        if seen is not None and seen >= length_of(path) - _LOOK_SECONDS:
            # Its recorder has only finished it.
            if piece:
                piece.state_read = file.state
            elif known:
                self._shelf.mark(name, Bookmark(file.state, opening, known.started, known.settled, is_done=True))
            return None
        if len(list(islice(frames_from(path, 0, is_whole), FRAMES_BESIDE))) < (1 if is_whole else FRAMES_BESIDE):
            raise RorError("It has no frame that decodes.")
        return (yield from self._begin(name, file, opening, goes_on=piece is None))

    def _begin(self, name: str, file: File, opening: str, goes_on: bool) -> Generator[None, None, Piece]:
        path = self._listing.folder / name
        named, last = self._time_of(path), max(self._pieces, key=lambda piece: piece.end, default=None)
        started, seam = named.timestamp() if named else file.modified - length_of(path), None
        if last and self._is_open and goes_on and last.name != name:
            with suppress(*_READ_ERRORS):
                seam = seam_after(last, path, started - last.started if named and last.is_named else None)
        if last is None or seam is None:
            yield from self._close()
            self._pieces = []
        known = self._shelf.bookmarks.get(name)
        known = known if known and known.opening == opening else Bookmark("", opening, started)
        start = max(known.settled - _LEAD_IN, 0)
        if last is None or seam is None:
            offset, started = self._reached + BREAK_SECONDS * bool(self._reached) - start, known.started
        else:
            offset, started = last.offset + seam, started if named else last.started + seam
        self._pieces.append(
            Piece(
                name, path, opening, started, bool(named), offset, known.settled, start - 1e-3, start, inode=file.inode
            )
        )
        return self._pieces[-1]

    def _read(self, piece: Piece, file: File, is_whole: bool, wants: Callable[[float], bool]) -> Iterator[Frame]:
        is_behind = time.time() - file.touched > _FAR_BEHIND + self._last_fed
        self._coverage.warn("this machine is behind the recorder, and skips nothing" if is_behind else None)
        display, before = None, piece.length
        for seconds, frame, geometry in frames_from(piece.path, piece.read_to + _A_MOMENT, is_whole):
            if self._stopping.is_set():
                return
            piece.length, piece.read_to = seconds + min(seconds - piece.read_to, _LOOK_SECONDS), seconds
            self._reached, self._is_open = max(self._reached, piece.offset + seconds), True
            self._coverage.watched(piece.started + seconds, CLOCK_ERROR + _LOOK_SECONDS)
            if wants(piece.offset + seconds):
                display = display or display_for(geometry)
                yield Frame(piece.offset + seconds, display.image(frame))
                self._settle(self._reached - _SETTLED_AFTER, self._reached - _SETTLED_AFTER - _LEAD_IN)
        if piece.length > before:
            self._coverage.heard()
            self._fed_at = time.time()
            # A file's last frames may come in a pass of their own.
            self._last_fed = piece.length if is_whole else piece.length - before
        piece.state_read = file.state if is_whole else ""

    def _close(self) -> Iterator[None]:
        if self._is_open:
            yield None
            self._is_open = False
            self._settle(float("inf"), float("inf"))

    def _settle(self, settled_to: float, done_to: float) -> None:
        for piece in self._pieces:
            settled = max(piece.length if settled_to > piece.end else int(settled_to - piece.offset), piece.was_settled)
            is_done = piece.end < done_to and bool(piece.state_read)
            self._shelf.mark(piece.name, Bookmark(piece.state_read, piece.opening, piece.started, settled, is_done))
        self._pieces = [piece for piece in self._pieces if piece.end > self._reached - _KEPT_SECONDS]

    def take_bookmarks(self) -> dict[str, Bookmark | None]:
        return self._shelf.take_moved()

    def is_settled(self, time: float) -> bool:
        return any(0 <= time - piece.offset < piece.was_settled for piece in self._pieces)

    def origin(self, time: float) -> Origin:
        piece = next((one for one in self._pieces if time < one.end), self._pieces[-1])
        named, second = self._time_of(piece.path), time - piece.offset
        moment = (named or datetime.fromtimestamp(piece.started, UTC)) + timedelta(seconds=second)
        return Origin(moment, "file name" if named else ARRIVAL, piece.path, second, marks_at(piece.path, second))

    def cut(self, start: float, end: float, path: Path) -> float:
        return write_between(self._pieces, start, end, path)
