"""The labelled clips."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.incidents.variants import AS_IT_IS, placed, write_variant
from ror_assets.dataset.intake import read_annotations
from ror_assets.dataset.sheets import read_sheet
from ror_assets.incidents.events.labels import Labelled, read_labels
from ror_assets.video.probe import probe
from ror_assets.video.records import Video


@dataclass(frozen=True)
class Clip:
    video: Video
    label: Labelled
    part: str
    """`crashes`, `calm`, `pairs`, `hard`, `other` or `street-qa`."""
    scene: str
    """Clips of one camera share it, and are never on both sides of a fit."""
    is_dashcam: bool
    crossing: bool | None = None
    """Whether a pedestrian crosses in front of the car, where that is known."""
    variant: str = AS_IT_IS

    @property
    def is_set_aside(self) -> bool:
        """A third of the cameras. No rule was designed on them, and no weight is fitted on them."""
        return int(hashlib.sha256(self.scene.encode()).hexdigest(), 16) % 3 == 0

    def copy(self, variant: str, folder: Path) -> "Clip":
        name = f"{self.label.video} {variant}"
        label = replace(self.label, video=name, crashes=tuple(placed(one, variant) for one in self.label.crashes))
        return replace(
            self, video=probe(write_variant(self.video, variant, folder), name), label=label, variant=variant
        )


def labelled_clips(data: Path) -> list[Clip]:
    return [*_listed(data / "crashes"), *_listed(data / "footage"), *_street(data / "street-qa")]


def _listed(folder: Path) -> Iterator[Clip]:
    rows = {row.cells["video"]: row.cells for row in read_sheet(folder / "labels.csv", ("video", "scene"))}
    for label in read_labels(folder / "labels.csv"):
        row, part = rows[label.video], label.video.split("/")[0]
        if part in ("whole", "dashcam"):
            part = "crashes" if label.crashes else "calm"
        label = replace(
            label, crashes=tuple(replace(one, collision_type=row.get("kind") or None) for one in label.crashes)
        )
        is_dashcam = "dashcam" in label.video or row.get("camera") == "moving"
        yield Clip(probe(folder / label.video, label.video), label, part, row["scene"], is_dashcam)


def _street(folder: Path) -> Iterator[Clip]:
    timed = read_annotations(folder / "train" / "temporal_localization.json")
    crossings = {item.video_id: "cross in front" in item.question for item in timed}
    for path in sorted((folder / "videos").rglob("*.mp4")):
        video = probe(path, name := path.relative_to(folder / "videos").as_posix())
        yield Clip(video, Labelled(name, video.duration, ()), "street-qa", name, True, crossings.get(name))
