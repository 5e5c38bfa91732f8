"""`python -m benchmarks.blurring`: how many heads and number plates the blurring of a pack and of `index.html` hides.

`blurring_labels.csv` is model-labelled, before the detector was run. It gives each head's centre and the person's
height, and each plate's centre and width, in pixels. On a small vehicle the plate is where one would be. Every frame is
put midway between two key frames, where the boxes have drifted most. The close cars are cut out of dashcam frames,
around each plate of 24 pixels or more, so that the car just fills the picture's width or overflows it.
"""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import pandas as pd
from scipy.stats import binomtest

from benchmarks.harness import data_folder
from ror_assets.incidents.desk.pack.blurring import Patch
from ror_assets.incidents.desk.pack.clip import patches_in
from ror_assets.incidents.desk.pack.following import follow
from ror_assets.incidents.pages.pictures import CELLS, coarse
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.pictures import Image
from ror_assets.project.settings.incident_log import LogSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets.video.frames import stream_images
from ror_assets.video.ocr import TextLine, recognise
from ror_assets.video.probe import probe

# Half a head is a fourteenth of a person's height, and a plate is up to half as high as it is wide.
_HALF_SIDES = {"person": (1 / 14, 1 / 14), "plate": (1 / 2, 1 / 4)}
_NEAR = {"person": 40, "plate": 10}
_CLOSE_PLATE = 24
_PLATES_ACROSS = (3.2, 2.2)
_CLOSE_SIZE = (640, 360)
_READABLE_CHARACTERS = 4


def covered(what: str, x: float, y: float, size: float, patches: Sequence[Patch], image: Image) -> bool:
    """Whether the centre and all four corners of the head or plate are blurred, as far as they are in the picture."""
    across, down = (size * half for half in _HALF_SIDES[what])
    height, width = image.shape[:2]
    steps = [(0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)]
    points = [(min((x + right * across) / width, 1), min((y + lower * down) / height, 1)) for right, lower in steps]
    boxes = [patch.box for patch in patches]
    return all(any(box.left <= x <= box.right and box.top <= y <= box.bottom for box in boxes) for x, y in points)


def is_read(x: float, y: float, size: float, image: Image, shown: Image) -> bool:
    """Whether OCR, told where the plate is, gets the same four characters in a row from `shown` as from `image`."""
    height, width = image.shape[:2]
    plate = TextLine(
        "", (x - size / 2) / width, (y - size / 5) / height, (x + size / 2) / width, (y + size / 5) / height
    )
    sharp, other = (
        "".join(filter(str.isalnum, recognise(cv2.resize(one, (width, height)), plate))) for one in (image, shown)
    )
    runs = (sharp[at : at + _READABLE_CHARACTERS] for at in range(len(sharp) - _READABLE_CHARACTERS + 1))
    return any(run in other for run in runs)


def judged(label: Any, patches: Sequence[Patch], image: Image, footage: str) -> dict[str, Any]:
    place = (label.x, label.y, label.size)
    is_plate = label.what == "plate" and label.size >= _NEAR["plate"]
    return label._asdict() | {
        "footage": footage,
        "near": label.size >= _NEAR[label.what],
        "covered": covered(label.what, *place, patches, image),
        "cells": 2 * _HALF_SIDES[label.what][0] * label.size * CELLS[label.camera] / max(image.shape[:2]),
        "read sharp": is_plate and is_read(*place, image, image),
        "read on the page": is_plate and is_read(*place, image, coarse(image, label.camera)),
    }


def measure(data: Path, eyes: Eyes) -> pd.DataFrame:
    settings, rows = LogSettings(), []
    labels = pd.read_csv(Path(__file__).with_name("blurring_labels.csv"))
    for (name, frame, camera, light), shown in labels.groupby(["video", "frame", "camera", "light"]):
        video = probe(data / name)
        reach = max(round(settings.blur_every / 2 * video.frame_count / video.duration), 1)
        keys = [frame - reach, min(frame + reach, video.frame_count - 1)]
        before, image, after = stream_images(video, [keys[0], frame, keys[1]], video.width, video.height)
        found = [patches_in(one, camera, eyes, settings.blur_size) for one in (before, after)]
        patches = follow(video, dict(zip(keys, found, strict=True)))[frame]
        footage = "night or dusk" if light == "night" else f"{camera}, day"
        for label in shown.itertuples(index=False):
            rows.append(judged(label, patches, image, footage))
            if (label.what, camera) == ("plate", "moving") and label.size >= _CLOSE_PLATE:
                rows += [close_up(label, image, across, eyes, settings.blur_size) for across in _PLATES_ACROSS]
    return pd.DataFrame(rows)


def close_up(label: Any, image: Image, plates_across: float, eyes: Eyes, size: int) -> dict[str, Any]:
    (width, height), cut = _CLOSE_SIZE, round(label.size * plates_across)
    part = cv2.getRectSubPix(image, (cut, cut * height // width), (label.x, label.y))
    close = cv2.resize(part, _CLOSE_SIZE, interpolation=cv2.INTER_CUBIC)
    label = label._replace(x=width / 2, y=height / 2, size=label.size * width / cut)
    return judged(label, patches_in(close, "moving", eyes, size), close, "close car")


def share(hits: pd.Series) -> str:
    if hits.empty:
        return "none"
    low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return f"{hits.sum()} of {len(hits)} ({low:.0%} to {high:.0%})"


def main() -> None:
    started, models = time.process_time(), PerceptionSettings()
    with tempfile.TemporaryDirectory() as stores:
        rows = measure(data_folder(), Eyes(models.matcher, models.detector, Stores(Path(stores))))
    for (footage, what), some in rows.groupby(["footage", "what"]):
        print(
            f"{footage}, {what}: a pack covers {share(some.covered)}, and of the near {share(some.covered[some.near])}."
        )
        read = f" OCR reads {some['read on the page'].sum()} there, and {some['read sharp'].sum()} when sharp."
        print(f"  The widest keeps {some.cells.max():.0f} cells on the page.{read if what == 'plate' else ''}")
    print(f"\nMissed:\n{rows[~rows.covered].drop(columns=['covered', 'near', 'cells']).to_string(index=False)}")
    print(f"\nCPU seconds: {time.process_time() - started:.0f}")


if __name__ == "__main__":
    main()
