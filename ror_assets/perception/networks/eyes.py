"""Shows parts of pictures to the networks."""

from functools import cached_property

from ror_assets.files import digest
from ror_assets.perception.networks.protocols import Detector, Matcher
from ror_assets.perception.networks.sentences import sentence_vectors
from ror_assets.perception.pictures import WHOLE, Image, Vectors, cropped
from ror_assets.perception.records import Box, Detection
from ror_assets.project.settings.model import ModelSettings, NetworkSettings
from ror_assets.project.stores import Stores
from ror_assets.vlm.local.checkpoint import Checkpoint, locate, resolve_precision

LOOK_VERSION = 2
"""Raise this when a change to cropping, scaling or `networks` changes what a look gives."""


class Eyes:
    """A network is loaded when it is first needed. Sentences' vectors are stored, so the text tower seldom is."""

    def __init__(self, matcher: NetworkSettings, detector: NetworkSettings, stores: Stores) -> None:
        self._settings = {"matcher": matcher, "detector": detector}
        self._stores = stores
        self._sentences: dict[tuple[str, ...], Vectors] = {}
        self.asked = 0

    def embed_in(self, image: Image, size: int, box: Box = WHOLE) -> Vectors:
        """The unit vector of a box of the picture, scaled to a square of this side."""
        self.asked += 1
        return self._matcher.embed_images([cropped(image, box)], size)[0]

    def detect_in(self, image: Image, size: int, box: Box = WHOLE) -> list[Detection]:
        """The road users in a box of the picture, placed in fractions of the whole picture."""
        self.asked += 1
        found = self._detector.detect(cropped(image, box), size)
        return [Detection(one.kind, round(one.score, 3), _placed(one.box, box)) for one in found]

    def likeness(self, vectors: Vectors, sentences: tuple[str, ...]) -> Vectors:
        """How well each sentence fits each vector: 100 times their cosine, which is about the model's own logit."""
        return 100 * vectors @ self.sentences(sentences).T

    def sentences(self, sentences: tuple[str, ...]) -> Vectors:
        """A unit vector for each sentence."""
        if sentences not in self._sentences:
            self._sentences[sentences] = sentence_vectors(
                sentences,
                self.weights("matcher"),
                self._stores.root / "sentences",
                lambda new: self._matcher.embed_sentences(new),
            )
        return self._sentences[sentences]

    def identity(self, role: str) -> str:
        """Names all that decides what the `matcher` or the `detector` says of a picture."""
        return digest(self.weights(role), resolve_precision(self._settings[role]), LOOK_VERSION)[:16]

    def weights(self, role: str) -> str:
        return self._checkpoints[role].content

    @cached_property
    def _checkpoints(self) -> dict[str, Checkpoint]:
        return {
            role: locate(ModelSettings(name=settings.name, revision=settings.revision), self._stores)
            for role, settings in self._settings.items()
        }

    @cached_property
    def _matcher(self) -> Matcher:
        from ror_assets.perception.networks.matcher import PretrainedMatcher

        return PretrainedMatcher(self._checkpoints["matcher"], self._settings["matcher"])

    @cached_property
    def _detector(self) -> Detector:
        from ror_assets.perception.networks.detector import PretrainedDetector

        return PretrainedDetector(self._checkpoints["detector"], self._settings["detector"])


def _placed(box: Box, within: Box) -> Box:
    left, right = (round(within.left + edge * within.width, 4) for edge in (box.left, box.right))
    top, bottom = (round(within.top + edge * within.height, 4) for edge in (box.top, box.bottom))
    return Box(left, top, right, bottom)
