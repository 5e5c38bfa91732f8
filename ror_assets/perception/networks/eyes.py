"""Shows parts of a video's frames to the networks, and keeps what they said so that nothing is looked at twice."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import TypeAdapter

from ror_assets.files import digest, write_bytes
from ror_assets.perception.pictures import WHOLE, Image, Vectors, cropped, resized
from ror_assets.perception.records import Box, Detection
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.video.frames import stream_images
from ror_assets.video.geometry import fit
from ror_assets.video.records import Video
from ror_assets.video.sampling import nearest
from ror_assets.video.timeline import timeline_of
from ror_assets.vlm.local.checkpoint import Checkpoint, locate, resolve_precision

if TYPE_CHECKING:
    from ror_assets.perception.networks.models import Detector, Matcher

LOOK_VERSION = 1
"""Raise this when a change to cropping, scaling or `networks` changes what a look gives."""
_DECODED_SIDE = 1280
_DETECTIONS = TypeAdapter(list[Detection])


@dataclass(frozen=True)
class Look:
    time: float
    size: int
    """The pixels that the box is scaled to: the side of a square of the same area."""
    box: Box = WHOLE


class Eyes:
    """A network is loaded when it is first needed, so a video whose looks are all stored loads none."""

    def __init__(self, matcher: ModelSettings, detector: ModelSettings, stores: Stores) -> None:
        self._settings = {"matcher": matcher, "detector": detector}
        self._stores = stores
        self._sentences: dict[tuple[str, ...], Vectors] = {}
        self._open: dict[str, tuple[Path, dict[str, bytes]]] = {}
        self.asked = self.reused = 0

    def embed(self, video: Video, looks: Sequence[Look]) -> Vectors:
        """A unit vector for each look."""

        def ask(image: Image, look: Look) -> bytes:
            return self._matcher.embed_images([image], look.size).astype(np.float16).tobytes()

        return np.array([np.frombuffer(row, np.float16) for row in self._answers("matcher", video, looks, ask)], "f4")

    def detect(self, video: Video, looks: Sequence[Look]) -> list[list[Detection]]:
        """The road users in each look, with boxes in fractions of the whole frame."""

        def ask(image: Image, look: Look) -> bytes:
            found = self.detect_in(image, look.size)
            return _DETECTIONS.dump_json(
                [Detection(one.kind, round(one.score, 3), _placed(one.box, look.box)) for one in found]
            )

        return [_DETECTIONS.validate_json(row) for row in self._answers("detector", video, looks, ask)]

    def detect_in(self, image: Image, size: int) -> list[Detection]:
        """The road users in any picture, scaled to the area of a square of this side. Nothing is stored."""
        height, width = image.shape[:2]
        scale = size / (height * width) ** 0.5
        return self._detector.detect(resized(image, max(32, round(width * scale)), max(32, round(height * scale))))

    def likeness(self, vectors: Vectors, sentences: tuple[str, ...]) -> Vectors:
        """How well each sentence fits each vector: 100 times their cosine, which is about the model's own logit."""
        return 100 * vectors @ self.sentences(sentences).T

    def sentences(self, sentences: tuple[str, ...]) -> Vectors:
        """A unit vector for each sentence."""
        if sentences not in self._sentences:
            path = self._folder("matcher") / f"{digest(sentences)[:32]}.json"
            if not (stored := _read(path)):
                rows = self._matcher.embed_sentences(sentences).astype(np.float16)
                _write(path, stored := {str(place): row.tobytes() for place, row in enumerate(rows)})
            self._sentences[sentences] = np.array([np.frombuffer(row, np.float16) for row in stored.values()], "f4")
        return self._sentences[sentences]

    def _answers(
        self, role: str, video: Video, looks: Sequence[Look], ask: Callable[[Image, Look], bytes]
    ) -> list[bytes]:
        if not looks:
            return []
        frames = nearest(timeline_of(video).times, [look.time for look in looks]).tolist()
        keys = [digest(frame, look.size, astuple(look.box))[:16] for frame, look in zip(frames, looks, strict=True)]
        path = self._folder(role) / f"{video.digest[:32]}.json"
        # One video is asked about many times in a row.
        if self._open.get(role, (None,))[0] != path:
            self._open[role] = path, _read(path)
        stored = self._open[role][1]
        new = {key: (frame, look) for key, frame, look in zip(keys, frames, looks, strict=True) if key not in stored}
        try:
            for key, image in _crops(video, new):
                stored[key] = ask(image, new[key][1])
        finally:
            if new:
                _write(path, stored)
        self.asked += len(new)
        self.reused += len(looks) - len(new)
        return [stored[key] for key in keys]

    @cached_property
    def _checkpoints(self) -> dict[str, Checkpoint]:
        return {role: locate(settings, self._stores) for role, settings in self._settings.items()}

    def identity(self, role: str) -> str:
        """Names all that decides what the `matcher` or the `detector` says of a picture."""
        return digest(self._checkpoints[role].content, resolve_precision(self._settings[role]), LOOK_VERSION)[:16]

    def _folder(self, role: str) -> Path:
        return self._stores.root / "looks" / self.identity(role)

    @cached_property
    def _matcher(self) -> "Matcher":
        from ror_assets.perception.networks.models import Matcher

        return Matcher(self._checkpoints["matcher"], self._settings["matcher"])

    @cached_property
    def _detector(self) -> "Detector":
        from ror_assets.perception.networks.models import Detector

        return Detector(self._checkpoints["detector"], self._settings["detector"])


def _crops(video: Video, looks: dict[str, tuple[int, Look]]) -> Iterator[tuple[str, Image]]:
    in_order = sorted(looks, key=lambda key: looks[key][0])
    by_frame = {frame: list(keys) for frame, keys in groupby(in_order, lambda key: looks[key][0])}
    if by_frame:
        images = stream_images(video, list(by_frame), *fit(video.width, video.height, _DECODED_SIDE))
        for keys, image in zip(by_frame.values(), images, strict=True):
            yield from ((key, cropped(image, looks[key][1].box)) for key in keys)


def _placed(box: Box, within: Box) -> Box:
    left, right = (round(within.left + edge * within.width, 4) for edge in (box.left, box.right))
    top, bottom = (round(within.top + edge * within.height, 4) for edge in (box.top, box.bottom))
    return Box(left, top, right, bottom)


def _read(path: Path) -> dict[str, bytes]:
    # A damaged file is looked at again.
    with suppress(FileNotFoundError, ValueError):
        return {key: bytes.fromhex(value) for key, value in json.loads(path.read_bytes()).items()}
    return {}


def _write(path: Path, answers: dict[str, bytes]) -> None:
    write_bytes(path, json.dumps({key: value.hex() for key, value in answers.items()}).encode())
