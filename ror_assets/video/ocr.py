"""Reads the text that cameras burn in along the top and the bottom of a frame, and finds other lettering."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ror_assets.project.settings.frames import FrameSettings

Pixels = NDArray[np.uint8]

SAMPLE = FrameSettings(count=5, size=1280)
BAND = 0.25
"""The share of the height, from the top and from the bottom, in which text is looked for."""
_SMALLEST_WIDTH = 704
_SURE = 0.8


@dataclass(frozen=True)
class TextLine:
    """A line of text. Its edges are shares of the frame's width and height."""

    text: str
    left: float
    top: float
    right: float
    bottom: float


@cache
def _engine() -> Any:
    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    # By default the detector enlarges the shorter side to 736 pixels, which for two bands is many times the work.
    settings = {"Global.log_level": "error", "Global.use_cls": False, "Det.limit_type": "max"}
    return RapidOCR(params=settings | {"Det.limit_side_len": SAMPLE.size})


def text_lines(image: Pixels) -> list[TextLine]:
    height, width = image.shape[:2]
    if min(height, width) < 32:
        return []
    band = round(height * BAND)
    scale = max(1.0, min(_SMALLEST_WIDTH / width, SAMPLE.size / height))
    bands = Image.fromarray(np.concatenate([image[:band], image[-band:]]))
    # The margin lets the detector see all round a caption that touches the frame's edge.
    margin = 16
    larger = np.asarray(bands.resize((round(width * scale), round(2 * band * scale)), Image.Resampling.BICUBIC))
    found = _engine()(_bgr(np.pad(larger, ((margin, margin), (0, 0), (0, 0)))), use_det=True, use_rec=True)

    lines: list[TextLine] = []
    for box, text, score in zip(found.boxes, found.txts, found.scores, strict=True) if len(found) else ():
        corners = (box - (0, margin)) / scale
        (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
        level = abs(corners[1][1] - corners[0][1]) < (bottom - top) / 4
        shift = height - 2 * band if top + bottom > 2 * band else 0
        if level and score >= _SURE:
            lines.append(TextLine(text, left / width, (top + shift) / height, right / width, (bottom + shift) / height))
    return _joined(lines, height / width)


def lettering(image: Pixels) -> list[TextLine]:
    """Where there is text anywhere in a picture, without reading it. The picture is taken at its own size."""
    height, width = image.shape[:2]
    if min(height, width) < 32:
        return []
    found = _engine()(_bgr(image), use_det=True, use_rec=False)
    corners = () if getattr(found, "boxes", None) is None else found.boxes / (width, height)
    return [TextLine("", *box.min(axis=0).tolist(), *box.max(axis=0).tolist()) for box in corners]


def _joined(pieces: list[TextLine], aspect: float) -> list[TextLine]:
    """The detector may cut a line at a wide space."""
    lines: list[TextLine] = []
    for piece in sorted(pieces, key=lambda piece: piece.left):
        height = piece.bottom - piece.top
        for at, line in enumerate(lines):
            same_row = abs(line.top + line.bottom - piece.top - piece.bottom) < height / 2
            if same_row and piece.left - line.right < height * aspect:
                top, bottom = min(line.top, piece.top), max(line.bottom, piece.bottom)
                lines[at] = TextLine(f"{line.text} {piece.text}", line.left, top, max(line.right, piece.right), bottom)
                break
        else:
            lines.append(piece)
    return lines


def enlarged(image: Pixels) -> Pixels:
    """A small frame at the size at which the recogniser tells a 1 from a bracket."""
    height, width = image.shape[:2]
    if width >= _SMALLEST_WIDTH:
        return image
    size = (_SMALLEST_WIDTH, round(height * _SMALLEST_WIDTH / width))
    return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))


def recognise(image: Pixels, line: TextLine) -> str:
    height, width = image.shape[:2]
    top, left = max(0, round(line.top * height)), max(0, round(line.left * width))
    crop = image[top : round(line.bottom * height) + 1, left : round(line.right * width) + 1]
    return " ".join(_engine()(_bgr(crop), use_det=False, use_rec=True).txts or ())


def _bgr(image: Pixels) -> Pixels:
    return np.ascontiguousarray(image[..., ::-1])
