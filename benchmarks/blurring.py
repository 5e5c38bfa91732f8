"""`python -m benchmarks.blurring [STORES]`: how many people and number plates a hand-over clip's blurring covers.

`blurring_labels.csv` is model-labelled, before the detector was run: 50 frames of street-qa, a third of the way through
each clip and two thirds through the first 19. It gives each head's centre and the person's height, and each plate's
centre and width, in pixels. Every frame is put midway between two key frames, where the boxes have drifted most.
"""

import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from scipy.stats import binomtest

from benchmarks.harness import data_folder
from ror_assets.incidents.desk.pack.blurring import patches_over, to_hide
from ror_assets.incidents.desk.pack.following import follow
from ror_assets.perception.networks.eyes import Eyes, Look
from ror_assets.perception.records import Box
from ror_assets.project.settings.incident_log import LogSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets.video.probe import probe
from ror_assets.video.timeline import frame_times

# Half a head is a fourteenth of a person's height, and a plate is up to half as high as it is wide.
_HALF_SIDES = {"person": (1 / 14, 1 / 14), "plate": (1 / 2, 1 / 4)}
_NEAR = {"person": 40, "plate": 10}


def covered(label: pd.Series, boxes: list[Box], width: int, height: int) -> bool:
    """Whether the centre and all four corners of the head or plate are blurred."""
    across, down = (label["size"] * half for half in _HALF_SIDES[label.what])
    steps = [(0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)]
    points = [((label.x + right * across) / width, (label.y + lower * down) / height) for right, lower in steps]
    return all(any(box.left <= x <= box.right and box.top <= y <= box.bottom for box in boxes) for x, y in points)


def measure(clips: Path, stores: Path) -> pd.DataFrame:
    settings, models = LogSettings(), PerceptionSettings()
    eyes = Eyes(models.matcher, models.detector, Stores(stores))
    labels = pd.read_csv(Path(__file__).with_name("blurring_labels.csv"))
    for (name, frame), shown in labels.groupby(["video", "frame"]):
        video = probe(clips / name)
        times, reach = frame_times(video), round(settings.blur_every / 2 * video.frame_count / video.duration)
        keys = [frame - reach, frame + reach]
        looks = [Look(times[key], settings.blur_size) for key in keys]
        found = [to_hide(users, "moving") for users in eyes.detect(video, looks)]
        boxes = [patch.box for patch in patches_over(follow(video, dict(zip(keys, found, strict=True)))[frame])]
        labels.loc[shown.index, "covered"] = [
            covered(one, boxes, video.width, video.height) for _, one in shown.iterrows()
        ]
    return labels.astype({"covered": bool})


def main() -> None:
    started = time.process_time()
    with tempfile.TemporaryDirectory() as scratch:
        labels = measure(data_folder() / "street-qa/videos/jaad", Path(sys.argv[1] if sys.argv[1:] else scratch))
    for what, least in _NEAR.items():
        for size in (0, least):
            hits = labels.covered[(labels.what == what) & (labels["size"] >= size)]
            low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
            print(f"{what}, {size} px and up: {hits.sum()} of {len(hits)}, {hits.mean():.0%} ({low:.0%} to {high:.0%})")
    print(f"\nMissed:\n{labels[~labels.covered].drop(columns='covered').to_string(index=False)}")
    print(f"\nCPU seconds: {time.process_time() - started:.0f}")


if __name__ == "__main__":
    main()
