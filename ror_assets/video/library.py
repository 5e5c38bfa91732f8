"""Finds the files behind video ids, and says of all the rest why they cannot be used."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath, PureWindowsPath

from pydantic import TypeAdapter, ValidationError

from ror_assets.errors import RorError
from ror_assets.files import digest, is_utf8, printable, write_json
from ror_assets.progress import track
from ror_assets.video.content import states_of
from ror_assets.video.discovery import videos_under
from ror_assets.video.frame_folder import FOLDER_FPS, pictures_in
from ror_assets.video.names import VIDEO_SUFFIXES, by_value
from ror_assets.video.probe import probe
from ror_assets.video.records import Unreadable, Video

_VIDEO = TypeAdapter(Video)
_MEASURED = 2
"""Raise this when a change to this package gives a file another duration or frame count."""
# DoTA and DADA keep a clip's pictures one level down.
_PICTURE_FOLDERS = ("", "images", "frames")


def find_videos(
    folder: Path, video_ids: Iterable[str], cache: Path | None = None, fps: float = FOLDER_FPS
) -> tuple[list[Video], list[Unreadable]]:
    """Measure each video once, in the order given. `cache` is a folder that remembers files by size and time."""
    finder = _Finder(folder)

    def measure(video_id: str) -> Video | Unreadable:
        try:
            return cached_probe(finder.locate(video_id), video_id, cache, fps)
        except (RorError, OSError) as error:
            return Unreadable(video_id, printable(str(error)))

    distinct = list(dict.fromkeys(video_ids))
    pool = ThreadPoolExecutor(min(8, os.cpu_count() or 1))
    try:
        found = list(track(pool.map(measure, distinct), "Reading videos", len(distinct)))
    finally:
        pool.shutdown(cancel_futures=True)
    return [one for one in found if isinstance(one, Video)], [one for one in found if isinstance(one, Unreadable)]


def locate_videos(folder: Path, video_ids: Iterable[str]) -> tuple[dict[str, Path], list[Unreadable]]:
    """The file behind each id, without reading it."""
    finder, paths, missing = _Finder(folder), {}, []
    for video_id in video_ids:
        try:
            paths[video_id] = finder.locate(video_id)
        except (RorError, OSError) as error:
            missing.append(Unreadable(video_id, printable(str(error))))
    return paths, missing


def cached_probe(path: Path, video_id: str, cache: Path | None, fps: float = FOLDER_FPS) -> Video:
    if cache is None:
        return probe(path, video_id, fps)
    states = list(states_of(path).values())
    entry = cache / f"{digest(_MEASURED, path.absolute(), states, path.is_dir() and round(len(states) / fps, 6))}.json"
    with suppress(FileNotFoundError, ValidationError):
        return replace(_VIDEO.validate_json(entry.read_bytes()), video_id=video_id)
    video = probe(path, video_id, fps)
    write_json(entry, video)
    return video


def relative_path(video_id: str) -> PurePosixPath:
    """An id as a path that stays inside its folder. Links that the user put there may still lead elsewhere."""
    path = PurePosixPath(video_id.replace("\\", "/"))
    on_a_drive = PureWindowsPath(video_id).is_absolute()
    if path.is_absolute() or on_a_drive or ".." in path.parts or not path.name or "\0" in video_id:
        raise RorError(
            f"The video id {video_id!r} is not a path inside the video folder. Write it relative to that folder, "
            "without `..`."
        )
    return path


class _Finder:
    """Forgives what copying does to a name: another suffix, the suffix's letter case, and how accents are composed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def locate(self, video_id: str) -> Path:
        # Trainers' files often give the whole path.
        relative = relative_path(video_id.removeprefix(f"{self._folder.absolute().as_posix()}/"))
        if (exact := self._folder / relative).is_file():
            return exact
        parent = self._folder
        for part in relative.parent.parts:
            parent = self._entry(parent, part) or parent / part
        stem = relative.stem if relative.suffix.lower() in VIDEO_SUFFIXES else relative.name
        for name in (relative.name, *(stem + suffix for suffix in VIDEO_SUFFIXES)):
            if (path := self._entry(parent, name)) and path.is_file():
                return path
        for name in (relative.name, stem):
            for path in ((self._entry(parent, name) or parent / name) / inner for inner in _PICTURE_FOLDERS):
                if path.is_dir() and pictures_in(path):
                    return path
        raise RorError(f"{exact} is missing. Put the video there, or name the folder that holds it.")

    def _entry(self, parent: Path, name: str) -> Path | None:
        if parent not in self._listings:
            listing: dict[str, list[Path]] = {}
            for path in parent.iterdir() if parent.is_dir() else ():
                listing.setdefault(_composed(path.name).casefold(), []).append(path)
            self._listings[parent] = listing
        # Letter case in the stem tells YouTube ids apart, so only the suffix may differ in case.
        stem = _composed(PurePosixPath(name).stem)
        alike = self._listings[parent].get(_composed(name).casefold(), [])
        return min((path for path in alike if _composed(path.stem) == stem), default=None)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def list_videos(paths: Sequence[Path], leave_out: Sequence[Path] = (), quiet: bool = False) -> dict[str, Path]:
    """The files given, and the videos under the folders given, by id. Numbers in ids sort by value.

    An id is the file's stem, or as much more of its path as makes it unique. Unless `quiet`, a notice names
    the files that may be videos and are left out.
    """
    files: list[Path] = []
    for path in paths:
        if not is_utf8(path.absolute()):
            raise RorError(f"The name {printable(path.absolute())} is not UTF-8. Rename it.")
        if not os.path.lexists(path):
            raise RorError(f"{path} does not exist. Give a video, or a folder of videos.")
        found = videos_under(path, leave_out, quiet) if path.is_dir() else [path]
        if not found:
            raise RorError(f"{path} holds no video ({', '.join(VIDEO_SUFFIXES[:6])}, ...). Give a folder of videos.")
        files += (Path(os.path.normpath(file.absolute())) for file in found)
    return named_videos(files)


def named_videos(files: Iterable[Path]) -> dict[str, Path]:
    """Videos with absolute paths, by id."""
    named: dict[str, Path] = {}
    left, depth = list(dict.fromkeys(files)), 0
    while left:
        depth += 1
        twins = Counter(file.with_suffix("") for file in left)
        names = {
            file: "/".join((file if twins[file.with_suffix("")] > 1 else file.with_suffix("")).parts[-depth:])
            for file in left
        }
        uses = Counter([*names.values(), *named])
        named |= {name: file for file, name in names.items() if uses[name] == 1 or depth > len(file.parts)}
        left = [file for file in left if named.get(names[file]) != file]
    return {name: named[name] for name in sorted(named, key=by_value)}
