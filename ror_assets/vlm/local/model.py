"""The model interface on weights in this process. Nothing heavy is imported until a batch arrives."""

import gc
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from ror_assets.errors import RorError
from ror_assets.files import digest, file_digest
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.vlm.interface import Abilities, Batch, Choice, ChoiceCounts, Probabilities, Reply, Request
from ror_assets.vlm.local.checkpoint import Checkpoint, locate, resolve_precision
from ror_assets.vlm.sampling import advised_sampling

if TYPE_CHECKING:
    from ror_assets.vlm.local.runner import Runner

_ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")


class LocalModel:
    def __init__(self, settings: ModelSettings, stores: Stores, adapter: Path | None = None) -> None:
        self.settings, self.stores, self.adapter = settings, stores, adapter
        self.choice_counts = ChoiceCounts()
        self._runner: Runner | None = None

    @cached_property
    def identity(self) -> str:
        precision = resolve_precision(self.settings)
        return digest("local", self._checkpoint.identity, precision, self.settings.quantization, self._adapter_digest())

    @cached_property
    def abilities(self) -> Abilities:
        sampling = advised_sampling(self.settings, self._checkpoint.folder)
        return Abilities(
            thinking=self._checkpoint.thinks, start=True, schema=False, sampling=sampling, scores_text=True
        )

    def generate(self, batches: Iterable[Batch[Request]]) -> Iterator[list[Reply]]:
        batches = iter(batches)
        for first in batches:
            yield from self.load().generate(chain([first], batches))

    def choose(self, batches: Iterable[Batch[Choice]]) -> Iterator[list[Probabilities]]:
        batches = iter(batches)
        for first in batches:
            yield from self.load().choose(chain([first], batches))

    def load(self) -> "Runner":
        """Load the weights now, and not with the first batch."""
        if self._runner is None:
            from ror_assets.vlm.local.runner import Runner

            self._runner = Runner(self.settings, self.stores, self.adapter, self.choice_counts)
        return self._runner

    def close(self) -> None:
        if self._runner is not None:
            import torch

            self._runner = None
            gc.collect()
            torch.cuda.empty_cache()

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        return locate(self.settings, self.stores)

    def _adapter_digest(self) -> list[str] | None:
        if self.adapter is None:
            return None
        try:
            return [file_digest(self.adapter / name) for name in _ADAPTER_FILES]
        except OSError as error:
            raise RorError(f"{error.filename} cannot be read. Train the adapter again.") from error
