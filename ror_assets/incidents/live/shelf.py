"""The bookmarks of a recorder's folder, whose files come, go, come back and are moved."""

import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from posixpath import basename

from ror_assets.incidents.live.listing import File, Listing
from ror_assets.incidents.log.watching import Bookmark
from ror_assets.progress import notice

_FIRST_LOOK_BACK = 3600
_REMEMBERED_FOR = 7 * 24 * 3600
"""Seconds after a file has gone. It may be on a disk that is not mounted."""


class Shelf:
    def __init__(self, listing: Listing, bookmarks: Mapping[str, Bookmark]) -> None:
        self.listing, self.bookmarks = listing, dict(bookmarks)
        self._moved: dict[str, Bookmark | None] = {}
        self._lock = threading.Lock()

    def pass_over_the_archive(self) -> None:
        """For a folder that is new to the camera. If it holds files that were watched, it has only moved."""
        files = self.listing.files()
        self._follow_moves(files)
        if not any(name in self.bookmarks and self.bookmarks[name].state == file.state for name, file in files.items()):
            newest = min(max((file.modified for file in files.values()), default=0), time.time())
            old = {name: file for name, file in files.items() if file.modified < newest - _FIRST_LOOK_BACK}
            self._pass_over(old, "an hour")

    def take_stock(self, files: Mapping[str, File]) -> None:
        """`files` is all that the folder has now."""
        self._follow_moves(files)
        now = time.time()
        for name, bookmark in list(self.bookmarks.items()):
            if (name in files) != (bookmark.missed_at is None):
                self.mark(name, replace(bookmark, missed_at=None if name in files else now))
            elif bookmark.missed_at and now - bookmark.missed_at > _REMEMBERED_FOR:
                self.mark(name, None)
        if unknown := files.keys() - self.bookmarks.keys():
            # What lay untouched for so long before the files that are known was away, and is no news.
            known = (file for name, file in files.items() if name not in unknown or not self.bookmarks)
            line = min(max((file.touched for file in known), default=0), now) - _REMEMBERED_FOR
            self._pass_over({name: files[name] for name in unknown if files[name].touched < line}, "a week")

    def _follow_moves(self, files: Mapping[str, File]) -> None:
        """A file keeps its bookmark when it, or its folder, is moved within the camera's."""
        if unknown := files.keys() - self.bookmarks.keys():
            gone = self.bookmarks.keys() - files.keys()
            places = {(basename(name), self.bookmarks[name].state): name for name in gone}
            for name in unknown:
                if old := places.pop((basename(name), files[name].state), None):
                    self.rename(old, name)

    def _pass_over(self, old: Mapping[str, File], age: str) -> None:
        if old:
            count = f"{len(old):,} files from over {age} before its newest"
            notice(f"{self.listing.folder}: {count} are not watched. Give them to `ror report`.")
        for name, file in old.items():
            self.mark(name, Bookmark(file.state, is_done=True))

    def rename(self, old: str, new: str) -> None:
        self.mark(new, self.bookmarks.get(old))
        self.mark(old, None)

    def mark(self, name: str, bookmark: Bookmark | None) -> None:
        if bookmark != self.bookmarks.get(name):
            with self._lock:
                self._moved[name] = bookmark
            if bookmark:
                self.bookmarks[name] = bookmark
            else:
                del self.bookmarks[name]

    def take_moved(self) -> dict[str, Bookmark | None]:
        with self._lock:
            moved, self._moved = self._moved, {}
        return moved
