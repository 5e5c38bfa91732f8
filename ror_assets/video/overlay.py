"""Reads the place name that a traffic camera burns into its frames."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from rapidfuzz.fuzz import ratio

from ror_assets.files import digest, file_digest, write_text
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.video.frames import decode_clip
from ror_assets.video.place_names import has_road, is_camera_text, is_proper_name, name_in, place_marks
from ror_assets.video.records import Clip, Video

Pixels = NDArray[np.uint8]

_SAMPLE = FrameSettings(count=5, size=1280)
_BAND, _RIM = 0.25, 0.12
"""Shares of the height, from the top or the bottom: where captions are looked for, and where little else is."""
_SMALLEST_WIDTH = 704
_SURE = 0.8
_RULES = (Path(__file__), Path(__file__).with_name("place_names.py"))


@dataclass(frozen=True)
class Line:
    """A line of text. Its edges are shares of the frame's width and height."""

    text: str
    left: float
    top: float
    right: float
    bottom: float


def stored_place(video: Video, folder: Path) -> str:
    """The name or "", read once for each video, version of these rules and version of the OCR models."""
    path = folder / f"{digest(video.digest, [file_digest(file) for file in _RULES], version('rapidocr'))}.txt"
    if not path.exists():
        write_text(path, read_place(video) or "")
    return path.read_text(encoding="utf-8")


def read_place(video: Video) -> str | None:
    """The name, if most frames show the same one in the same spot."""
    images = decode_clip(Clip(video, _SAMPLE)).images
    # Whatever moves fades in the median, so one pass of the costly detector finds all the text that stays.
    still = np.sort(images, axis=0)[len(images) // 2]
    lines = _lines(still)
    for line in likely_places(lines, _camera_is_fixed(images)):
        readings = [name_in(_recognise(image, line)) for image in images]
        votes = Counter([name_in(line.text), *filter(None, readings)])
        name = votes.most_common(1)[0][0]
        if sum(_alike(name, reading) for reading in readings) > len(images) / 2:
            return name
    return None


def _camera_is_fixed(images: Pixels) -> bool:
    """Whether the edges between the bands stay put. Plain differences would not tell: road and sky change little."""
    band = round(images.shape[1] * _BAND)
    edges = np.diff(images[:, band : -band or None : 4, ::4].mean(axis=3)).reshape(len(images), -1)
    # Fixed cameras measured 0.65 and more, and dashcams on the move 0.2 at most.
    return bool((edges[1:] * edges[:-1]).sum() >= 0.4 * np.square(edges[1:]).sum())


def likely_places(lines: list[Line], fixed_camera: bool) -> list[Line]:
    """The lines that may name the place, the likeliest first."""
    traffic_camera = fixed_camera and any(is_camera_text(line.text) for line in lines)
    named = [line for line in lines if name_in(line.text)]

    def is_place(line: Line) -> bool:
        name = name_in(line.text)
        on_rim = min(line.top + line.bottom, 2 - line.top - line.bottom) / 2 < _RIM
        if has_road(name):
            return True
        # A dashcam's make and model can pass for a route or a name, but its camera moves.
        if place_marks(name):
            return fixed_camera and (on_rim or traffic_camera)
        # A bare name, such as a district's, must stand alone: logos and shop signs are set in blocks.
        alone = not any(_stacked(line, other) for other in lines if not is_camera_text(other.text))
        prominent = " " in name or abs(line.left + line.right - 1) < 0.1
        return traffic_camera and on_rim and alone and prominent and is_proper_name(name)

    return sorted(
        filter(is_place, named), key=lambda line: (-place_marks(name_in(line.text)), abs(line.left + line.right - 1))
    )


def _stacked(line: Line, other: Line) -> bool:
    gap = max(line.top, other.top) - min(line.bottom, other.bottom)
    return other != line and other.left < line.right and line.left < other.right and gap < (line.bottom - line.top) / 2


def _alike(name: str, reading: str) -> bool:
    return ratio(name.casefold(), reading.casefold()) >= 80


@cache
def _engine() -> Any:
    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    # By default the detector enlarges the shorter side to 736 pixels, which for two bands is many times the work.
    settings = {"Global.log_level": "error", "Global.use_cls": False, "Det.limit_type": "max"}
    return RapidOCR(params=settings | {"Det.limit_side_len": _SAMPLE.size})


def _lines(image: Pixels) -> list[Line]:
    height, width = image.shape[:2]
    if min(height, width) < 32:
        return []
    band = round(height * _BAND)
    scale = max(1.0, min(_SMALLEST_WIDTH / width, _SAMPLE.size / height))
    bands = Image.fromarray(np.concatenate([image[:band], image[-band:]]))
    # The margin lets the detector see all round a caption that touches the frame's edge.
    margin = 16
    enlarged = np.asarray(bands.resize((round(width * scale), round(2 * band * scale)), Image.Resampling.BICUBIC))
    found = _engine()(_bgr(np.pad(enlarged, ((margin, margin), (0, 0), (0, 0)))), use_det=True)

    lines: list[Line] = []
    for box, text, score in zip(found.boxes, found.txts, found.scores, strict=True) if len(found) else ():
        corners = (box - (0, margin)) / scale
        (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
        level = abs(corners[1][1] - corners[0][1]) < (bottom - top) / 4
        shift = height - 2 * band if top + bottom > 2 * band else 0
        if level and score >= _SURE:
            lines.append(Line(text, left / width, (top + shift) / height, right / width, (bottom + shift) / height))
    return _joined(lines, height / width)


def _joined(pieces: list[Line], aspect: float) -> list[Line]:
    """The detector may cut a line at a wide space."""
    lines: list[Line] = []
    for piece in sorted(pieces, key=lambda piece: piece.left):
        height = piece.bottom - piece.top
        for at, line in enumerate(lines):
            same_row = abs(line.top + line.bottom - piece.top - piece.bottom) < height / 2
            if same_row and piece.left - line.right < height * aspect:
                top, bottom = min(line.top, piece.top), max(line.bottom, piece.bottom)
                lines[at] = Line(f"{line.text} {piece.text}", line.left, top, max(line.right, piece.right), bottom)
                break
        else:
            lines.append(piece)
    return lines


def _recognise(image: Pixels, line: Line) -> str:
    height, width = image.shape[:2]
    top, left = max(0, round(line.top * height)), max(0, round(line.left * width))
    crop = image[top : round(line.bottom * height) + 1, left : round(line.right * width) + 1]
    return " ".join(_engine()(_bgr(crop), use_det=False).txts or ())


def _bgr(image: Pixels) -> Pixels:
    return np.ascontiguousarray(image[..., ::-1])
