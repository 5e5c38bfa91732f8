"""A system names a model in a folder by its absolute path. This keeps that true when the project moves."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ror_assets.reasoning.system import System

_MODEL_FIELDS = ("name", "model")
"""How the names of the settings that name a model end."""


def relocated(system: System, old: Path, new: Path, only_found: bool = False) -> System:
    """The system with its models' folders under `new` in place of `old`; with `only_found`, those that are there."""

    def moved(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: moved(entry, name) for name, entry in value.items()}
        if isinstance(value, tuple):
            return tuple(map(moved, value))
        if (folder := _folder(key, value)) and folder.is_relative_to(old):
            there = new / folder.relative_to(old)
            return str(there) if there.is_dir() or not only_found else value
        return value

    values = system.model_dump()
    return system if (changed := moved(values)) == values else System.model_validate(changed)


def former_root(system: System, root: Path) -> Path:
    """Where the project lay, for a system of format 1, which does not say: by a lost folder that is in it now."""
    for folder in (folder for folder in _folders(system.model_dump()) if not folder.exists()):
        for above in reversed(folder.parents):
            if (root / folder.relative_to(above)).is_dir():
                return above
    return root


def _folders(value: Any, key: str = "") -> Iterator[Path]:
    if isinstance(value, dict | tuple):
        for name, entry in value.items() if isinstance(value, dict) else (("", entry) for entry in value):
            yield from _folders(entry, name)
    elif folder := _folder(key, value):
        yield folder


def _folder(key: str, value: object) -> Path | None:
    is_model = key.endswith(_MODEL_FIELDS)
    return Path(value) if is_model and isinstance(value, str) and Path(value).is_absolute() else None
