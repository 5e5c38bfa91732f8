"""Whose a file is, where cameras have recorders' folders as their sources. Some recorders keep all in one folder."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ror_assets.incidents.recordings.names import camera_in_path, is_on_its_channel, label_of, plain, stated_name
from ror_assets.video.names import VIDEO_SUFFIXES


class Folders:
    def __init__(self, folders: Mapping[str, Path], pattern: str | None) -> None:
        """`folders` has each camera's, and `pattern` is `camera_pattern`."""
        self._folders, self._pattern = folders, pattern
        self._is_sole: dict[tuple[Path, str], bool] = {}

    def owners(self, path: Path, parents: Iterable[Path]) -> Iterator[str]:
        """The cameras that would take a file which lies in these folders, nearest first."""
        for parent in parents:
            sharers = [name for name, folder in self._folders.items() if folder == parent]
            yield from (name for name in sharers if self._takes(name, path, is_alone=len(sharers) == 1))

    def contested(self) -> tuple[Path, list[str]] | None:
        """A file that several cameras would take, and those cameras."""
        for folder in dict.fromkeys(self._folders.values()):
            if sum(folder.is_relative_to(other) for other in self._folders.values()) > 1:
                for path in _videos(folder):
                    if len(owners := list(self.owners(path, path.parents))) > 1:
                        return path, owners
        return None

    def _takes(self, name: str, path: Path, is_alone: bool) -> bool:
        if stated := stated_name(path, self._pattern):
            return stated == name
        if not (label := label_of(path)):
            return is_on_its_channel(path, name)
        if plain(name) in (plain(label), plain(camera_in_path(path))):
            return True
        # A folder with one camera's files is that camera's, whatever its recorder calls it.
        if is_alone and (key := (self._folders[name], label)) not in self._is_sole:
            self._is_sole[key] = all(label_of(other) in (None, label) for other in _videos(key[0]))
        return is_alone and self._is_sole[key]


def _videos(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("[!.]*") if path.name.lower().endswith(VIDEO_SUFFIXES))
