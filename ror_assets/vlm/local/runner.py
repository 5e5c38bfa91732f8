"""Takes a stream of batches through a loaded network: reads clips ahead, and keeps the decoder's rows full."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from ror_assets.errors import RorError
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.video.prefetch import ahead
from ror_assets.video.records import Frames
from ror_assets.vlm.interface import Batch, Choice, Probabilities, Prompt, Reply, Request
from ror_assets.vlm.local.choices import weigh
from ror_assets.vlm.local.cpu import pack_for_decoding
from ror_assets.vlm.local.engines import Engine, PlainEngine, Row, SharedEngine
from ror_assets.vlm.local.features import Prefix
from ror_assets.vlm.local.network import Network
from ror_assets.vlm.local.writer import Writer

_POOLED_TOKENS = 8192
"""The most prompt tokens held for batches that wait to be decoded together."""


class Runner:
    def __init__(self, settings: ModelSettings, stores: Stores, adapter: Path | None) -> None:
        self._settings = settings
        with self._computing(inference=False):
            self.network = network = Network(settings, stores, adapter)
            configured = network.model.generation_config.eos_token_id
            ends = configured if isinstance(configured, list) else [configured]
            self._ends = {*ends, network.chat.end_of_turn, network.chat.tokenizer.eos_token_id} - {None}
            self._engine: Engine = SharedEngine(network) if network.shares_prefix else PlainEngine(network)
            if network.shares_prefix:
                pack_for_decoding(network)
        self._last: tuple[str | None, Prefix] | None = None

    def generate(self, batches: Iterable[Batch[Request]]) -> Iterator[list[Reply]]:
        """Many rows cost little more than one, so batches of one prompt, or of text alone, are pooled."""
        pool: list[list[Row]] = []
        for batch, prefix in self._with_prefixes(batches):
            rows = [self._row(prefix, request) for request in batch.requests] if prefix else []
            pools = self.network.shares_prefix and (batch.clip is None or len(rows) <= 1)
            if not pools:
                yield from self._write(pool)
                pool = []
            pool.append(rows)
            if not pools or self._is_full(pool):
                yield from self._write(pool)
                pool = []
        yield from self._write(pool)

    def choose(self, batches: Iterable[Batch[Choice]]) -> Iterator[list[Probabilities]]:
        for batch, prefix in self._with_prefixes(batches):
            with self._computing():
                results = [weigh(self.network, self._engine, prefix, choice) for choice in batch.requests if prefix]
            yield results

    def _with_prefixes(self, batches: Iterable[Batch[Prompt]]) -> Iterator[tuple[Batch[Prompt], Prefix | None]]:
        """The prefix is None for a batch with no requests, whose clip is never read."""

        def fetch(batch: Batch[Prompt]) -> Prefix | Frames | None:
            known = self._last and self._last[0] == (batch.clip and batch.clip.key)
            return self.network.fetch(batch.clip) if batch.requests and not known else None

        for batch, fetched in ahead(batches, fetch):
            if not batch.requests:
                yield batch, None
                continue
            key = batch.clip.key if batch.clip else None
            if self._last is None or self._last[0] != key:
                with self._computing():
                    self._last = key, self.network.prefix(batch.clip, fetched)
            yield batch, self._last[1]

    def _row(self, prefix: Prefix, request: Request) -> Row:
        network = self.network
        suffix = network.suffix_ids(prefix, request.prompt, request.thinking, request.start)
        prompt_tokens = len(prefix.ids) + len(suffix)
        return Row(prefix, suffix, Writer(request, network.chat, self._ends, prompt_tokens, network.context))

    def _is_full(self, pool: list[list[Row]]) -> bool:
        sizes = [len(row.prefix.ids) + len(row.suffix) for rows in pool for row in rows]
        return len(sizes) >= self._settings.batch_size or sum(sizes) >= _POOLED_TOKENS

    def _write(self, pool: list[list[Row]]) -> Iterator[list[Reply]]:
        # A group runs as long as its longest reply, so the long ones go together.
        unfinished = (row for rows in pool for row in rows if not row.writer.finish)
        waiting = sorted(unfinished, key=lambda row: -row.writer.limit)
        size = self._settings.batch_size
        with self._computing():
            for first in range(0, len(waiting), size):
                self._engine.write(waiting[first : first + size])
        for rows in pool:
            yield [row.writer.reply() for row in rows]

    @contextmanager
    def _computing(self, inference: bool = True) -> Iterator[None]:
        """Never held across a `yield`: the mode belongs to the thread, and would leak into the caller."""
        try:
            with torch.inference_mode() if inference else torch.no_grad():
                yield
        except torch.OutOfMemoryError as error:
            raise RorError(
                f"The model {self._settings.name} ran out of memory. Lower its batch_size (now "
                f"{self._settings.batch_size}) or the frames' count or size, or set its quantization to nf4."
            ) from error
