"""Loads a network through the auto classes of transformers, so that a recipe can name another."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from ror_assets.errors import RorError
from ror_assets.project.settings.model import NetworkSettings
from ror_assets.vlm.local.checkpoint import Checkpoint, resolve_precision


def dtype_of(settings: NetworkSettings) -> torch.dtype:
    return torch.bfloat16 if resolve_precision(settings) == "bf16" else torch.float32


def load(checkpoint: Checkpoint, auto_class: Any, job: str) -> Any:
    """In the precision that it was saved in. The file is then only mapped, and a part that is dropped is never read."""
    folder = checkpoint.fetch_weights()
    with _loading(checkpoint, job):
        return auto_class.from_pretrained(folder, dtype="auto", trust_remote_code=False).eval()


def load_processor(checkpoint: Checkpoint, job: str) -> Any:
    with _loading(checkpoint, job):
        return transformers.AutoImageProcessor.from_pretrained(checkpoint.folder, trust_remote_code=False)


@contextmanager
def _loading(checkpoint: Checkpoint, job: str) -> Iterator[None]:
    transformers.logging.disable_progress_bar()
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    except (OSError, ValueError) as error:
        raise RorError(
            f"The model {checkpoint.name} cannot be loaded as {job}: {str(error).splitlines()[0]}"
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
