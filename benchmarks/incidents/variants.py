"""Copies of a clip that show the same thing: mirrored, at 10 frames a second, and cropped. Each is encoded anew."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from ror_assets.files import atomic_file
from ror_assets.incidents.events.labels import Crash
from ror_assets.video.frames import stream_images
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of

AS_IT_IS = "as it is"
VARIANTS = ("mirrored", "10 fps", "cropped")
FASTER, STRETCHED = "faster", "stretched"
"""For fitting alone. Few of the clips show a fast crash, and recorders often save 4:3 as 16:9."""
_WIDE = 640, 360
_PACE, _MARGIN = 1.5, 0.08
"""How much faster, and what a crop takes from each side."""


def write_variant(video: Video, variant: str, folder: Path) -> Path:
    path = folder / f"{video.digest[:16]}-{variant.replace(' ', '')}.mp4"
    if path.exists():
        return path
    times = timeline_of(video).times / (_PACE if variant == FASTER else 1)
    kept = np.unique(np.floor(times * 10 + 0.02), return_index=True)[1] if variant == "10 fps" else range(len(times))
    margin = _MARGIN * (variant == "cropped")
    left, top = round(video.width * margin), round(video.height * margin)
    width, height = (video.width - 2 * left) // 2 * 2, (video.height - 2 * top) // 2 * 2
    read = _WIDE if variant == STRETCHED else (video.width, video.height)
    width, height = _WIDE if variant == STRETCHED else (width, height)
    with atomic_file(path) as draft, av.open(draft, "w", format="mp4") as file:
        stream = file.add_stream("libx264", options={"preset": "superfast", "crf": "25", "threads": "1"})
        stream.width, stream.height, stream.codec_context.time_base = width, height, Fraction(1, 1000)
        for index, image in zip(kept, stream_images(video, list(kept), *read), strict=True):
            image = image[top : top + height, left : left + width, :][:, :: -1 if variant == "mirrored" else 1]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            # A true copy at 10 frames a second shows its uneven picks at even times.
            time = np.floor(times[index] * 10 + 0.02) / 10 if variant == "10 fps" else times[index]
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def placed(crash: Crash, variant: str) -> Crash:
    """The crash, where it is in that copy."""
    if variant == FASTER and crash.contact is not None:
        return replace(crash, contact=crash.contact / _PACE)
    if crash.x is None or crash.y is None:
        return crash
    margin = _MARGIN * (variant == "cropped")
    x, y = ((share - margin) / (1 - 2 * margin) for share in (crash.x, crash.y))
    return replace(crash, x=1 - x if variant == "mirrored" else x, y=y)
