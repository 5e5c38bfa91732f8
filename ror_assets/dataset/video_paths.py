"""A video's path where a file keeps its folder or its suffix in a column of its own, as VLMEvalKit does."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ror_assets.dataset.columns import key_of

_FOLDERS = tuple(map(key_of, ("prefix", "video_prefix", "video_folder", "video_dir", "folder", "directory", "dir")))
_SUFFIXES = tuple(map(key_of, ("suffix", "video_suffix", "extension", "ext")))
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_SUFFIX = re.compile(r"\.?([A-Za-z0-9]{2,5})")
# A `prefix` may also be words that go before the prompt.
_WORDS = re.compile(r"[^/]* [^/]*[.:?!]|[^/]*\n.*", re.DOTALL)


def shared_root(records: Iterable[Mapping[str, Any]]) -> str:
    """What the absolute folders have in common. It is the videos folder of the machine that wrote the file."""
    folders = {folder.lstrip("/") for keyed in records if _ABSOLUTE.match(folder := _folder(keyed))}
    return posixpath.commonpath(folders) if folders else ""


def whole_path(video: str, keyed: Mapping[str, Any], root: str) -> str:
    video, folder = video.strip().replace("\\", "/"), _folder(keyed)
    if _ABSOLUTE.match(folder):
        folder = folder.lstrip("/").removeprefix(root).lstrip("/")
    suffix = _SUFFIX.fullmatch(_first(keyed, _SUFFIXES))
    if suffix and not video.lower().endswith(f".{suffix[1].lower()}"):
        video += f".{suffix[1]}"
    is_whole = folder in ("", ".") or video.removeprefix("./").startswith(f"{folder}/") or _ABSOLUTE.match(video)
    return video if is_whole else f"{folder}/{video.removeprefix('./')}"


def _folder(keyed: Mapping[str, Any]) -> str:
    folder = _first(keyed, _FOLDERS).replace("\\", "/")
    return posixpath.normpath(folder) if folder and not _WORDS.fullmatch(folder) else ""


def _first(keyed: Mapping[str, Any], keys: Iterable[str]) -> str:
    return next((str(keyed[key]).strip() for key in keys if isinstance(keyed.get(key), str | int)), "")
