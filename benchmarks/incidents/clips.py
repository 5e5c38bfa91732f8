"""The labelled clips."""

from dataclasses import dataclass
from pathlib import Path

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
    """`whole`, `pairs`, `calm`, `dashcam` or `street-qa`."""
    scene: str
    """Clips of one camera share it, and are never on both sides of a fit."""
    crossing: bool | None = None
    """Whether a pedestrian crosses in front of the car, where that is known."""

    @property
    def is_dashcam(self) -> bool:
        return self.part == "street-qa" or "dashcam" in self.label.video


def labelled_clips(data: Path) -> list[Clip]:
    sheet = data / "crashes" / "labels.csv"
    scenes = {row.cells["video"]: row.cells["scene"] for row in read_sheet(sheet, ("video", "scene"))}
    clips = [
        Clip(probe(sheet.parent / label.video, label.video), label, label.video.split("/")[0], scenes[label.video])
        for label in read_labels(sheet)
    ]
    street = data / "street-qa"
    timed = read_annotations(street / "train" / "temporal_localization.json")
    crossings = {item.video_id: "cross in front" in item.question for item in timed}
    for path in sorted((street / "videos").rglob("*.mp4")):
        video = probe(path, path.relative_to(street / "videos").as_posix())
        label = Labelled(video.video_id, video.duration, ())
        clips.append(Clip(video, label, "street-qa", video.video_id, crossings.get(video.video_id)))
    return clips
