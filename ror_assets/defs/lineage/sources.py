"""The user's files, whose version is a hash of their content."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ror_assets.files import digest, file_digest, write_text
from ror_assets.project.layout import Project

Listing = dict[str, tuple[int, int]]

_SAMPLES = 16
_SAMPLE_BYTES = 16 * 1024


@dataclass(frozen=True)
class Source:
    """Files that assets read and none writes. Yield it from `definitions(project)`, and name it in their `deps`."""

    name: str
    description: str
    paths: Sequence[Path | None]
    large: bool = False
    """Videos and weights, which are too large to read whole each time that the graph loads."""
    without: Sequence[Path] = ()
    """Files among them that the user's own assets write."""

    def holds(self, file: Path) -> bool:
        return any(file.is_relative_to(os.path.normpath(path)) for path in self.paths if path)

    def version(self, project: Project) -> str:
        return content_of(project, self.paths, sampled=self.large, without=self.without)


def listing(project: Project, *paths: Path | None) -> Listing:
    """The size and modification time of each file at or under these paths."""
    return {str(file): (status.st_size, status.st_mtime_ns) for _, file, status in statuses(project, paths)}


def statuses(project: Project, paths: Sequence[Path | None]) -> Iterator[tuple[str, Path, os.stat_result]]:
    """Each file at or under these paths, first by a name that stays the same when the project moves."""
    for number, path in enumerate(paths):
        for file in _files(project, path) if path else ():
            with suppress(OSError):
                name = f"{number}{str(file).removeprefix(str(path)) or '/' + file.name}"
                yield name.encode(errors="replace").decode(), file, file.stat()


def content_of(project: Project, paths: Sequence[Path | None], sampled: bool, without: Sequence[Path] = ()) -> str:
    """A hash of the files' names and content. They are read again only when one has been touched."""
    files = sorted(one for one in statuses(project, paths) if Path(os.path.normpath(one[1])) not in without)
    times = [(name, status.st_size, status.st_mtime_ns, status.st_ctime_ns) for name, _, status in files]
    note, state = project.state / "sources" / digest(ascii(paths), sampled)[:16], digest(times)
    with suppress(OSError, ValueError):
        noted_state, content = note.read_text().split()
        if noted_state == state:
            return content
    content = digest({name: _hash(file, status.st_size, sampled) for name, file, status in files})[:16]
    if project.state.is_dir():
        with suppress(OSError):
            write_text(note, f"{state} {content}")
    return content


def _hash(file: Path, size: int, sampled: bool) -> str | None:
    # The asset that reads a file says what is wrong with it.
    with suppress(OSError):
        if not file.is_file():
            return None
        if not sampled or size <= 4 * _SAMPLES * _SAMPLE_BYTES:
            return file_digest(file)
        hashed = hashlib.sha256(str(size).encode())
        with file.open("rb") as content:
            for sample in range(_SAMPLES):
                content.seek((size - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
                hashed.update(content.read(_SAMPLE_BYTES))
        return hashed.hexdigest()
    return None


def _files(project: Project, path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    # A project may lie inside the folder that it reads, and its own results must not count as new input.
    skipped = {os.path.realpath(own) for own in project.own_paths}
    for folder, children, names in os.walk(path, followlinks=True):
        skipped.add(os.path.realpath(folder))
        for entries in (children, names):
            visible = [name for name in entries if not name.startswith(".")]
            entries[:] = [name for name in visible if os.path.realpath(Path(folder, name)) not in skipped]
        yield from (Path(folder, name) for name in names)
