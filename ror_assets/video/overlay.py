"""Reads the place name that a traffic camera burns into its frames."""

from collections import Counter
from importlib.metadata import version
from pathlib import Path

import numpy as np
from rapidfuzz.fuzz import ratio

from ror_assets.files import digest, file_digest, write_text
from ror_assets.video.frames import decode_clip
from ror_assets.video.ocr import BAND, SAMPLE, Pixels, TextLine, recognise, text_lines
from ror_assets.video.place_names import has_road, is_camera_text, is_proper_name, name_in, place_marks
from ror_assets.video.records import Clip, Video

_RIM = 0.12
"""The share of the height, from the top or the bottom, that holds little but captions."""
_RULES = (Path(__file__), Path(__file__).with_name("place_names.py"), Path(__file__).with_name("ocr.py"))


def stored_place(video: Video, folder: Path) -> str:
    """The name or "", read once for each video, version of these rules and version of the OCR models."""
    path = folder / f"{digest(video.digest, [file_digest(file) for file in _RULES], version('rapidocr'))}.txt"
    if not path.exists():
        write_text(path, read_place(video) or "")
    return path.read_text(encoding="utf-8")


def read_place(video: Video) -> str | None:
    """The name, if most frames show the same one in the same spot."""
    images = decode_clip(Clip(video, SAMPLE)).images
    # Whatever moves fades in the median, so one pass of the costly detector finds all the text that stays.
    still = np.sort(images, axis=0)[len(images) // 2]
    lines = text_lines(still)
    for line in likely_places(lines, _camera_is_fixed(images)):
        readings = [name_in(recognise(image, line)) for image in images]
        votes = Counter([name_in(line.text), *filter(None, readings)])
        name = votes.most_common(1)[0][0]
        if sum(_alike(name, reading) for reading in readings) > len(images) / 2:
            return name
    return None


def _camera_is_fixed(images: Pixels) -> bool:
    """Whether the edges between the bands stay put. Plain differences would not tell: road and sky change little."""
    band = round(images.shape[1] * BAND)
    edges = np.diff(images[:, band : -band or None : 4, ::4].mean(axis=3)).reshape(len(images), -1)
    # Fixed cameras measured 0.65 and more, and dashcams on the move 0.2 at most.
    return bool((edges[1:] * edges[:-1]).sum() >= 0.4 * np.square(edges[1:]).sum())


def likely_places(lines: list[TextLine], fixed_camera: bool) -> list[TextLine]:
    """The lines that may name the place, the likeliest first."""
    traffic_camera = fixed_camera and any(is_camera_text(line.text) for line in lines)
    named = [line for line in lines if name_in(line.text)]

    def is_place(line: TextLine) -> bool:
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


def _stacked(line: TextLine, other: TextLine) -> bool:
    gap = max(line.top, other.top) - min(line.bottom, other.bottom)
    return other != line and other.left < line.right and line.left < other.right and gap < (line.bottom - line.top) / 2


def _alike(name: str, reading: str) -> bool:
    return ratio(name.casefold(), reading.casefold()) >= 80
