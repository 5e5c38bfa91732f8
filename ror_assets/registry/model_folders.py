"""A system names a model in a folder by its absolute path. This keeps that true when the project moves."""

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
        if (folder := model_folder(key, value)) and folder.is_relative_to(old):
            there = new / folder.relative_to(old)
            return str(there) if there.is_dir() or not only_found else value
        return value

    values = system.model_dump()
    return system if (changed := moved(values)) == values else System.model_validate(changed)


def model_folder(key: str, value: object) -> Path | None:
    is_model = key.endswith(_MODEL_FIELDS)
    return Path(value) if is_model and isinstance(value, str) and Path(value).is_absolute() else None
