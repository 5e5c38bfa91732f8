"""Puts one clip's share of a rehearsal to the real models, and measures what that takes."""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from ror_assets.errors import RorError
from ror_assets.preflight.planning.demand import Asked, Demand, EncoderDemand
from ror_assets.preflight.planning.speed import Estimators, encoding_seconds
from ror_assets.project.stores import Stores
from ror_assets.reasoning.training.trainer import train_adapter
from ror_assets.vlm.backends import open_model
from ror_assets.vlm.interface import Batch, Request
from ror_assets.vlm.local.checkpoint import resolve_device

_SECONDS_BETWEEN_LOOKS = 0.05


@dataclass(frozen=True)
class Measurement:
    asset: str
    model: str
    requests: int = 0
    tokens: int = 0
    """Those that the model wrote or was trained on. For an encoder, those that it read."""
    seconds: float = 0.0
    """Without loading the weights."""
    peak_bytes: int | None = None
    """On the model's device. None on a server."""
    pace: float = 1.0
    """The measured time over the estimated time."""
    error: str = ""


class Trial:
    def __init__(self, folder: Path, seed: int) -> None:
        """`folder` must be empty, or the work would be looked up and not done."""
        self._stores, self._folder, self._seed = Stores(folder / "stores"), folder / "adapters", seed
        self._adapters: dict[Path | None, Path | None] = {}
        self._estimators = Estimators()

    def measure(self, demand: Demand | EncoderDemand) -> Measurement:
        served = isinstance(demand, Demand) and demand.model.server
        try:
            with _peak_memory(None if served else resolve_device(demand.model)) as peak:
                if isinstance(demand, EncoderDemand):
                    measured = self._encode(demand)
                else:
                    measured = self._train(demand) if demand.training else self._ask(demand)
                return replace(measured, peak_bytes=peak())
        # Running out of a GPU's memory is a RuntimeError. The other roles are still worth trying.
        except (RorError, OSError, RuntimeError) as error:
            return Measurement(demand.asset, demand.model.name, error=str(error))
        finally:
            gc.collect()

    def _encode(self, demand: EncoderDemand) -> Measurement:
        real, (first, *rest) = demand.open(self._stores), demand.first_calls
        began = time.perf_counter()
        first[1](real)
        loaded = time.perf_counter()
        for _, call in rest:
            call(real)
        if not rest:
            # Its one call cannot be timed apart from loading, and so says nothing of the pace.
            return _timed(demand, first[0], loaded - began, expected=0)
        tokens, seconds = sum(tokens for tokens, _ in rest), time.perf_counter() - loaded
        return _timed(
            demand, tokens, seconds, encoding_seconds(demand, self._estimators.shape_of(demand.model), tokens)
        )

    def _train(self, demand: Demand) -> Measurement:
        """Two epochs on the clip with most targets. The second is timed: the first also loads and warms up."""
        from torch.optim.optimizer import register_optimizer_step_post_hook

        assert demand.training
        lessons = (max(demand.lessons, key=lambda lesson: len(lesson.targets)),)
        # One process, as there is one clip: each has the same peak.
        settings = demand.training.model_copy(update={"epochs": 2, "processes": 1})
        # If training fails, answering is still measured, on the base model.
        self._adapters[demand.adapter] = None
        steps: list[float] = []
        # A folder of its own, as the same adapter would not be trained twice.
        folder = self._folder / demand.asset
        with register_optimizer_step_post_hook(lambda *_: steps.append(time.perf_counter())):
            trained = train_adapter(lessons, (), demand.model, settings, self._stores, folder, self._seed)
        self._adapters[demand.adapter] = trained.path
        epoch = replace(demand, training=settings.model_copy(update={"epochs": 1}), lessons=lessons, validation=())
        estimator = self._estimators.of(demand.model)
        estimator.seconds(epoch, _once)  # The first epoch, after which the clip's vision features are stored.
        tokens, seconds = round(estimator.training_tokens(epoch, _once)), steps[-1] - steps[len(steps) // 2 - 1]
        return _timed(demand, tokens, seconds, estimator.seconds(epoch, _once))

    def _ask(self, demand: Demand) -> Measurement:
        sample = replace(demand, calls=_one_clip(demand))
        # An adapter from elsewhere is used as it is.
        with open_model(demand.model, self._stores, self._adapters.get(demand.adapter, demand.adapter)) as model:
            # Another role may have asked the same.
            model.folder /= demand.asset
            getattr(model.model, "load", lambda: None)()
            began = time.perf_counter()
            for call in sample.calls:
                batches: list[Batch[Any]] = [asked.batch for asked in call]
                list((model.generate if isinstance(batches[0].requests[0], Request) else model.choose)(batches))
            seconds = time.perf_counter() - began
        if model.failed:
            raise RorError(f"{model.failed} of {model.asked} requests failed.")
        expected = self._estimators.of(demand.model).seconds(sample, _once)
        return _timed(demand, model.reply_tokens, seconds, expected, model.asked)


def _timed(
    demand: Demand | EncoderDemand, tokens: int, seconds: float, expected: float, requests: int = 0
) -> Measurement:
    pace = seconds / expected if expected else 1.0
    return Measurement(demand.asset, demand.model.name, requests, tokens, seconds, pace=pace)


def _once(clip: object) -> float:
    return 1.0


def _one_clip(demand: Demand) -> list[list[Asked]]:
    """The calls on the video that has most requests in a batch. Many frames, or texts alone, are cut to a batch."""
    size = demand.model.batch_size
    busiest = max(demand.asked, key=lambda asked: len(asked.batch.requests))
    if (video := _video_of(busiest)) is None:
        batch: Batch[Any] = busiest.batch
        return [[Asked(replace(batch, requests=batch.requests[:size]), busiest.reply_tokens[:size])]]
    calls = ([asked for asked in call if _video_of(asked) == video][:size] for call in demand.calls)
    return [call for call in calls if call][:size]


def _video_of(asked: Asked) -> str | None:
    return asked.batch.clip.video.digest if asked.batch.clip else None


@contextmanager
def _peak_memory(device: str | None) -> Iterator[Callable[[], int | None]]:
    if device is None:
        yield lambda: None
    elif device.startswith("cuda"):
        import torch

        torch.cuda.init()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats(device)
        yield lambda: torch.cuda.max_memory_reserved(device)
    else:
        # The system keeps only the peak of a process's whole life.
        process, over, seen = psutil.Process(), threading.Event(), [0]

        def watch() -> None:
            while not over.wait(_SECONDS_BETWEEN_LOOKS):
                seen[0] = max(seen[0], process.memory_info().rss)

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield lambda: max(seen[0], process.memory_info().rss)
        finally:
            over.set()
