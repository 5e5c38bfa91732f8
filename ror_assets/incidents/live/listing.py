"""The videos in a recorder's folder, which may hold a hundred thousand and is looked at every second."""

import os
import time
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ror_assets.files import is_utf8
from ror_assets.video.names import VIDEO_SUFFIXES

# Some file systems keep a folder's time to 2 s, so a file may have come without moving it.
_COARSEST_TIME = 3
_STILL_WRITTEN_SECONDS = 600


@dataclass(frozen=True)
class File:
    state: str
    """Changes when it is written to."""
    modified: float
    touched: float
    """Unlike `modified`, no copy can carry this over."""
    inode: int


_Folder = tuple[int | None, list[str], dict[str, File]]
"""Its time of change, unless it must be read again anyway; its folders; and its files."""


class Listing:
    """A folder is read again only if it has changed, or one of its files has lately."""

    def __init__(self, folder: Path, leave_out: Iterable[Path], is_its: Callable[[Path], bool]) -> None:
        """`is_its` tells the camera's files from those of others."""
        self.folder, self._leave_out, self._is_its = folder, set(map(str, leave_out)), is_its
        self.stranger: Path | None = None
        """A file of another camera, if one was met."""
        self._known: dict[str, _Folder] = {}

    def files(self) -> dict[str, File]:
        """By path within the folder. Raises OSError if that has gone. A name that is not UTF-8 cannot be logged."""
        self.folder.stat()
        earlier, self._known, waiting = self._known, {}, [""]
        while waiting:
            name = waiting.pop()
            with suppress(OSError):
                status = (self.folder / name).stat()
                known = earlier.get(name)
                if not known or known[0] != status.st_mtime_ns:
                    known = self._read(name, status, known[2] if known else {})
                self._known[name] = known
                waiting += self._known[name][1]
        return {name: file for _, _, files in self._known.values() for name, file in files.items()}

    def _read(self, name: str, status: os.stat_result, known: Container[str]) -> _Folder:
        folders, files, now = [], {}, time.time()
        with os.scandir(self.folder / name) as entries:
            for entry in (one for one in entries if not one.name.startswith(".") and one.path not in self._leave_out):
                with suppress(OSError):
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(f"{name}{entry.name}/")
                    elif not (entry.name.lower().endswith(VIDEO_SUFFIXES) and is_utf8(entry.path)):
                        continue
                    elif name + entry.name not in known and not self._is_its(Path(entry.path)):
                        self.stranger = Path(entry.path)
                    else:
                        its = entry.stat()
                        state = f"{its.st_size} {its.st_mtime_ns}"
                        files[name + entry.name] = File(state, its.st_mtime, its.st_ctime, its.st_ino)
        is_busy = now - status.st_mtime < _COARSEST_TIME or any(
            now - file.touched < _STILL_WRITTEN_SECONDS for file in files.values()
        )
        return None if is_busy else status.st_mtime_ns, folders, files
