"""Reads the systems that earlier releases registered.

A version in MLflow cannot be rewritten, and may lie on a server that other projects share. So it is upgraded each time
that it is read. Settings that were added or removed since need no step here: see `STORED`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ror_assets.reasoning.system_formats import from_format_2
from ror_assets.registry.model_folders import model_folder

_RENAMED = {"qwen_vl_frames": "frames_as"}


def upgraded(manifest: dict[str, Any], home: Path | None) -> dict[str, Any]:
    """The content of `system.json` in today's form. `home` is the project that it lies in, if any."""
    system = from_format_2(_renamed(manifest["system"]))
    return manifest | {"system": system, "project": manifest.get("project") or _registered_from(system, home)}


def _renamed(value: Any) -> Any:
    if isinstance(value, dict):
        return {_RENAMED.get(key, key): _renamed(entry) for key, entry in value.items()}
    return list(map(_renamed, value)) if isinstance(value, list) else value


def _registered_from(system: dict[str, Any], home: Path | None) -> str:
    """Format 1 does not say where its project lay. A lost model folder that is in the project now tells."""
    lost = (folder for folder in _folders(system) if home and not folder.exists())
    moves = ((above, folder.relative_to(above)) for folder in lost for above in reversed(folder.parents))
    return next((str(above) for above, inside in moves if home and (home / inside).is_dir()), "")


def _folders(value: Any, key: str = "") -> Iterator[Path]:
    if isinstance(value, dict | list):
        for name, entry in value.items() if isinstance(value, dict) else (("", entry) for entry in value):
            yield from _folders(entry, name)
    elif folder := model_folder(key, value):
        yield folder
