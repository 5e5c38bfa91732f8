"""Reports and small videos for the tests."""

from dataclasses import replace

import numpy as np

from ror_assets.incidents.records import Report
from ror_assets.incidents.vocabulary import SEVERITIES
from ror_assets.video.encode import write_video
from ror_assets.video.probe import probe

QUIET = Report("a", 1, -1, SEVERITIES[0], 0, "unknown", 0, 0, 0, 0, "A clear road.", "No incident observed.")
HAZARD = Report("a", 20, 0, SEVERITIES[0], 0, "animal on the road", 0, 1, 0, 0, "A country road.", "A deer steps out.")
CRASH = Report("a", 30, 1, SEVERITIES[1], 1, "ego-car hits a vehicle", 0, 0, 0, 1, "A wet street.", "We hit a van.")


def like(report, **changes):
    if "severity" in changes:
        changes["severity"] = SEVERITIES[changes["severity"]]
    return replace(report, **changes)


def film(folder, name="a", frames=35):
    """Ten frames a second. Frame n, counted from 1, is a grey of 5n."""
    path = folder / f"{len(list(folder.iterdir()))}.mp4"
    images = (np.full((36, 64, 3), 5 * number, np.uint8) for number in range(1, frames + 1))
    write_video(path, images, [number / 10 for number in range(frames + 1)])
    return probe(path, name)
