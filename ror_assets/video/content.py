"""A video's content hash, and whether its file still holds that content.

Everything made from frames is stored under the hash. Frames from a file that was overwritten would stay there for good.
"""

from functools import lru_cache
from pathlib import Path

from ror_assets.errors import RorError
from ror_assets.files import digest, file_digest, is_utf8, printable
from ror_assets.video.frame_folder import pictures_in
from ror_assets.video.records import Video

FileState = tuple[int, int, int]
"""A file's size, modification time and change time. `cp -p` keeps the second, and no program can keep the third."""
States = dict[Path, FileState | None]


class VideoChangedError(RorError):
    """Unlike damage, this says nothing about the video, so it must not be recorded as its result."""


def changed(path: Path) -> VideoChangedError:
    return VideoChangedError(f"{path} has changed, or was moved, since it was measured. Run the command again.")


def state_of(file: Path) -> FileState | None:
    try:
        status = file.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def states_of(path: Path) -> States:
    """Of a video file, or of each picture of a folder in order."""
    if not is_utf8(path.absolute()):
        raise RorError(f"The name {printable(path.absolute())} is not UTF-8. Rename it.")
    files = pictures_in(path) if path.is_dir() else [path] * path.is_file()
    if not files:
        raise RorError(f"{path} is not a file, or a folder of numbered pictures. Give the path of a video.")
    return {file: state_of(file) for file in files}


def content_digest(path: Path, states: States, duration: float, stream: int = 0) -> str:
    """A folder's pictures are another video at another rate, so its duration counts."""
    hashes = _hashes(path.absolute(), digest(list(states.values())))
    if states_of(path) != states:
        raise changed(path)
    if path.is_dir():
        return digest(hashes, duration)
    return digest(hashes, "stream", stream) if stream else hashes


@lru_cache(maxsize=100_000)
def _hashes(path: Path, _states: str) -> str:
    return digest(list(map(file_digest, pictures_in(path)))) if path.is_dir() else file_digest(path)


def verified_states(video: Video) -> States:
    """The states in which the video's files hold what was measured. They are hashed again only when touched."""
    try:
        states = states_of(video.path)
        is_same = content_digest(video.path, states, video.duration, video.stream) == video.digest
    except (RorError, FileNotFoundError):
        is_same = False
    if not is_same:
        raise changed(video.path)
    return states
