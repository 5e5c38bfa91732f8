"""A trained adapter: a PEFT folder, with a record of how it was made."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json
from safetensors import SafetensorError, safe_open

from ror_assets.errors import RorError
from ror_assets.files import file_digest, write_bytes

RECORD = "training.json"
WEIGHTS = "adapter_model.safetensors"
CONFIG = "adapter_config.json"
_FIX = "Delete the folder and train the adapter again."


@dataclass(frozen=True)
class Loss:
    step: int
    """Optimiser steps counted from 1; a validation loss at 0 is the base model's."""
    value: float


@dataclass(frozen=True)
class Adapter:
    path: Path
    """The folder, named after all that went into it."""
    base_model: str
    recipe: dict[str, Any]
    """The model's and the trainer's settings that can change the weights, and the seed."""
    data_digest: str
    """The hash of the clips and targets that it was trained on."""
    transformers_version: str
    """Video prompts differ between versions."""
    clips: int
    targets: int
    train_loss: tuple[Loss, ...]
    """At every step."""
    validation_loss: tuple[Loss, ...]
    """Of the answers alone, before training and after every epoch; empty without validation lessons."""
    logit_change: float
    """The most that the saved files, loaded again, move a logit of one target. At 0 the adapter does nothing."""
    shared_prefix: bool
    """Whether a clip's targets shared its prefix, or each took the plain path."""
    weights_digest: str = ""
    """The hash of the weights' file. Format 1 recorded none."""
    best_step: int | None = None
    """The step whose weights were kept, for the lowest validation loss. None if they are simply the last step's."""

    @property
    def best_epoch(self) -> int | None:
        """The epoch that `best_step` ended."""
        return None if self.best_step is None else [loss.step for loss in self.validation_loss].index(self.best_step)


_ADAPTER = TypeAdapter(Adapter)


def write_record(adapter: Adapter, folder: Path) -> None:
    # Without its path, so that a project can be moved.
    write_bytes(folder / RECORD, _ADAPTER.dump_json(adapter, indent=2, exclude={"path"}))


def damage(path: Path, weights_digest: str = "") -> str | None:
    """What is wrong with PEFT's two files in a folder, if anything."""
    if missing := [name for name in (CONFIG, WEIGHTS) if not (path / name).is_file()]:
        return f"it lacks {' and '.join(missing)}"
    try:
        if not isinstance(json.loads((path / CONFIG).read_bytes()), dict):
            raise ValueError
        # Opening it compares its length with its header's.
        with safe_open(path / WEIGHTS, framework="numpy"):
            pass
    except ValueError:
        return f"{CONFIG} cannot be read"
    except SafetensorError:
        return f"{WEIGHTS} is cut short, or is no safetensors file"
    return f"{WEIGHTS} has changed" if weights_digest and file_digest(path / WEIGHTS) != weights_digest else None


def read_adapter(path: Path) -> Adapter:
    if missing := [name for name in (RECORD, CONFIG, WEIGHTS) if not (path / name).is_file()]:
        raise RorError(f"{path} is not a whole adapter: it lacks {', '.join(missing)}. {_FIX}")
    return read_record(path)


def read_record(path: Path) -> Adapter:
    try:
        return _ADAPTER.validate_python({**from_json((path / RECORD).read_bytes()), "path": path})
    except (FileNotFoundError, ValidationError, ValueError, TypeError) as error:
        raise RorError(f"{path / RECORD} is not an adapter's record. {_FIX}") from error
