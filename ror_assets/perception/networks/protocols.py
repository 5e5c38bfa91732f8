"""What perception asks of its two networks."""

from collections.abc import Sequence
from typing import Protocol

from ror_assets.perception.pictures import Image, Vectors
from ror_assets.perception.records import Detection

FAINT, PLAUSIBLE, LIKELY, SURE = 0.3, 0.5, 0.75, 0.9
"""The one scale on which every detector gives its scores. Nothing below `FAINT` is given."""


class Detector(Protocol):
    def detect(self, image: Image, size: int) -> list[Detection]:
        """The road users in a picture of any shape, with boxes in fractions of it.

        `size` asks for as much detail as a square of this side holds. The detector picks what it can take.
        """


class Matcher(Protocol):
    """Pictures and sentences that agree get close unit vectors."""

    def embed_images(self, images: Sequence[Image], side: int) -> Vectors: ...

    def embed_sentences(self, sentences: Sequence[str]) -> Vectors: ...
