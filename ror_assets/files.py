"""Atomic writes and content hashes."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_json, to_jsonable_python


def _draft_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    # The suffix stays, as many writers pick their format by it.
    return path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def _take_permissions(draft: Path, path: Path) -> None:
    """A new file has none to take, and some file systems keep none."""
    with suppress(OSError):
        shutil.copymode(path, draft)
    if hasattr(os, "chown"):
        with suppress(OSError):
            status = path.stat()
            os.chown(draft, -1, status.st_gid)
            os.chown(draft, status.st_uid, -1)


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It becomes `path` only if the block ends without an error.

    As with a plain write, a link is followed and the file keeps its permissions.
    """
    name, path = path.name, Path(os.path.realpath(path)) if path.is_symlink() else path
    draft = _draft_beside(path.with_name(name))
    try:
        yield draft
        _flush(draft)
        _take_permissions(draft, path)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, which then becomes `path`.

    Name `path` after its content: if another process gets there first, its folder is kept.
    """
    draft = _draft_beside(path)
    draft.mkdir()
    try:
        yield draft
        for file in draft.rglob("*"):
            if file.is_file():
                _flush(file)
        try:
            draft.rename(path)
        except OSError:
            if not path.is_dir():
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_file(path) as draft:
        # The file may be private, and a kill leaves the draft.
        draft.touch(0o600 if path.exists() else 0o666)
        draft.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: object) -> None:
    """Write records, settings or plain values."""
    write_bytes(path, to_json(value, indent=2))


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. `Path.expanduser` would raise for a name such as `~videos`, which is no user's."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def is_utf8(path: Path | str) -> bool:
    """Python keeps a name's other bytes as surrogates, which no table, JSON file or page can hold."""
    return printable(path) == str(path)


def printable(path: Path | str) -> str:
    """The name with each byte that is not UTF-8 spelt out, as in `caf\\xe9.mp4`."""
    return os.fsencode(path).decode(errors="backslashreplace")


def digest(*values: object) -> str:
    """A stable hash of records, settings or plain values. The order of a mapping's keys does not count."""
    return hashlib.sha256(json.dumps(to_jsonable_python(values), sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_digest(path: Path) -> str:
    files = filter(Path.is_file, path.rglob("*"))
    return digest({printable(file.relative_to(path).as_posix()): file_digest(file) for file in files})


def seed_for(*values: object) -> int:
    """A seed that depends on these values alone, so that order and sharding change nothing."""
    return int(digest(*values)[:8], 16) >> 1


def flatten(values: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    """The leaves of nested mappings, under dotted names."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{above}{key}.")
        else:
            yield f"{above}{key}", value
