"""Perception in a rehearsal: motion is measured for real, and its two networks have stand-ins."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ror_assets.perception.clips import ClipWatcher, Piece
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.pictures import Image, Vectors
from ror_assets.perception.records import Detection, Occurrence, Seen, Spot
from ror_assets.preflight.planning.demand import EncoderDemand
from ror_assets.preflight.planning.encoders import Record
from ror_assets.project.settings.model import NetworkSettings
from ror_assets.project.stores import Stores

_SIDE = 400
_VECTOR_SIZE = 16
_PIXELS_PER_PATCH = 16 * 16
# A convolutional detector has no patches. DETR's paper gives 86 billion multiplications for 800 by 1,066 pixels, which
# is each of its 41 million parameters once for about this many pixels.
_PIXELS_PER_DETECTOR_PASS = 400


class StandInWatcher(ClipWatcher):
    """The stand-in cannot tell the view, so the kind of camera is told by motion alone."""

    def watch_joined(self, pieces: Sequence[Piece], *given: Any, **named: Any) -> Seen:
        """Each recording is taken to hold one collision. They differ, as videos with the same facts share requests."""
        seen, chance = super().watch_joined(pieces, *given, **named), random.Random(pieces[0][0].digest)
        contact, confidence = seen.duration * chance.uniform(0.2, 0.8), chance.uniform(0.9, 1)
        collision = Occurrence("collision", 0, contact, seen.duration, Spot(0.5, 0.5), confidence=confidence)
        return replace(seen, occurrences=(collision,))


class StandInEyes(Eyes):
    """Frames are decoded and cropped for real. Every picture is like no sentence, and shows no road user."""

    def __init__(self, record: Record, matcher: NetworkSettings, detector: NetworkSettings, stores: Stores) -> None:
        super().__init__(matcher, detector, stores)
        real = partial(Eyes, matcher, detector)
        self._matcher = _Matcher(record(matcher, lambda stores: real(stores)._matcher, pictures=True))
        self._detector = _Detector(record(detector, lambda stores: real(stores)._detector, pictures=True))
        # A few calm videos need no detector, and a trial must still try it.
        for _ in range(2):
            self.detect_in(np.zeros((_SIDE, _SIDE, 3), np.uint8), _SIDE)

    def identity(self, role: str) -> str:
        return f"stand-in {role}"

    weights = identity


class _Matcher:
    def __init__(self, demand: EncoderDemand) -> None:
        self._demand = demand

    def embed_images(self, images: Sequence[Image], side: int) -> Vectors:
        self._demand.add(len(images) * side**2 // _PIXELS_PER_PATCH, lambda real: real.embed_images(images, side))
        return np.eye(_VECTOR_SIZE, dtype=np.float32)[[0] * len(images)]

    def embed_sentences(self, sentences: Sequence[str]) -> Vectors:
        return np.eye(_VECTOR_SIZE, dtype=np.float32)[[1] * len(sentences)]


class _Detector:
    def __init__(self, demand: EncoderDemand) -> None:
        self._demand = demand

    def detect(self, image: Image, size: int) -> list[Detection]:
        self._demand.add(size**2 // _PIXELS_PER_DETECTOR_PASS, lambda real: real.detect(image, size))
        return []
