"""Cuts and blurs the clip that is handed over."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ror_assets.files import digest
from ror_assets.incidents.desk.pack.blurring import blurred, drawn_patches, patches_over, to_hide
from ror_assets.incidents.desk.pack.following import Finder, follow, key_frames
from ror_assets.incidents.log.footage import Cutting
from ror_assets.incidents.log.records import Region
from ror_assets.perception.networks.eyes import Eyes, Look
from ror_assets.perception.records import Camera, Detection
from ror_assets.project.layout import Project
from ror_assets.video.encode import even_size, write_video
from ror_assets.video.frames import stream_images
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of

_SIZE = 1920
Pace = Callable[[list[int]], Iterable[int]]
"""Passes the key frames on one by one, so that the caller can show progress."""


@dataclass(frozen=True)
class Spotter:
    """The automatic part of blurring."""

    name: str
    find: Finder
    every: float
    """Seconds between key frames."""
    version: str = ""
    """Stands for whatever else decides what `find` gives."""


def project_spotter(project: Project) -> Spotter:
    settings, perception = project.recipe.incidents.log, project.recipe.perception
    eyes = Eyes(perception.matcher, perception.detector, project.stores)

    def find(video: Video, time: float) -> list[Detection]:
        return eyes.detect(video, [Look(time, settings.blur_size)])[0]

    version = digest(perception.detector, settings.blur_size)
    return Spotter(Path(perception.detector.name).name, find, settings.blur_every, version)


@dataclass(frozen=True)
class Cut:
    """All that decides what a pack's clip shows."""

    cutting: Cutting
    regions: tuple[Region, ...]
    spotter: Spotter | None
    camera: Camera = "fixed"

    @property
    def key(self) -> str:
        spotting = self.spotter and (self.spotter.name, self.spotter.every, self.spotter.version, self.camera)
        return digest(self.cutting.video.digest, self.cutting.span, self.regions, spotting)[:24]


def write_clip(cut: Cut, path: Path, pace: Pace = iter) -> None:
    """Without sound, and without the source's metadata."""
    video, frames = cut.cutting.video, cut.cutting.frames
    times = np.append(timeline_of(video).times, video.duration)
    users: dict[int, list[Detection]] = {}
    if spotter := cut.spotter:
        keys = pace(key_frames(video, frames, spotter.every))
        found = {frame: to_hide(spotter.find(video, float(times[frame])), cut.camera) for frame in keys}
        users = follow(video, found)
    shown = times + cut.cutting.offset
    images = (
        blurred(image, patches_over(users.get(frame, ())) + drawn_patches(cut.regions, *shown[frame : frame + 2]))
        for frame, image in zip(frames, stream_images(video, frames, *even_size(video, _SIZE)), strict=True)
    )
    write_video(path, images, (times[frames.start : frames.stop + 1] - times[frames.start]).tolist())
