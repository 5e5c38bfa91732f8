"""Cuts and blurs the clip that is handed over."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from ror_assets.files import digest
from ror_assets.incidents.desk.pack.blurring import Patch, blurred, drawn_patches, patches_over, patches_over_lettering
from ror_assets.incidents.desk.pack.following import follow, key_frames
from ror_assets.incidents.log.footage import Cutting
from ror_assets.incidents.log.records import Region
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.pictures import Image
from ror_assets.perception.records import Camera
from ror_assets.project.layout import Project
from ror_assets.video.encode import even_size, write_video
from ror_assets.video.frames import stream_images
from ror_assets.video.geometry import fit
from ror_assets.video.records import Video
from ror_assets.video.timeline import timeline_of

_SIZE = 1920
_LOOKED_AT_SIZE = 1280
_REMEMBERED_FRAMES = 4096
_BLURRING_VERSION = 3
Pace = Callable[[list[int]], Iterable[int]]
"""Passes the key frames on one by one, so that the caller can show progress."""


@dataclass(frozen=True)
class Spotter:
    """The automatic part of blurring."""

    name: str
    find: Callable[[Video, int, Camera], list[Patch]]
    """What to blur in one frame."""
    every: float
    """Seconds between key frames."""
    version: str = ""
    """Stands for whatever else decides what `find` gives."""


def patches_in(image: Image, camera: Camera, eyes: Eyes, size: int) -> list[Patch]:
    return patches_over(eyes.detect_in(image, size), camera) + patches_over_lettering(image)


def project_spotter(project: Project) -> Spotter:
    settings, perception = project.recipe.incidents.log, project.recipe.perception
    eyes = Eyes(perception.matcher, perception.detector, project.stores)

    # Each region that someone draws makes the clip again, from the same frames.
    @lru_cache(_REMEMBERED_FRAMES)
    def find(video: Video, frame: int, camera: Camera) -> list[Patch]:
        (image,) = stream_images(video, [frame], *fit(video.width, video.height, _LOOKED_AT_SIZE))
        return patches_in(image, camera, eyes, settings.blur_size)

    version = digest(perception.detector, settings.blur_size, _BLURRING_VERSION)
    return Spotter(Path(perception.detector.name).name, find, settings.blur_every, version)


@dataclass(frozen=True)
class Cut:
    """All that decides what a pack's clip shows."""

    cutting: Cutting
    regions: tuple[Region, ...]
    spotter: Spotter | None
    camera: Camera = "fixed"

    @property
    def shown_regions(self) -> list[Region]:
        """Those whose time falls within the clip."""
        return [region for region in self.regions if drawn_patches([region], *self.cutting.span)]

    @property
    def key(self) -> str:
        spotting = self.spotter and (self.spotter.name, self.spotter.every, self.spotter.version, self.camera)
        return digest(self.cutting.video.digest, self.cutting.span, self.shown_regions, spotting)[:24]


def write_clip(cut: Cut, path: Path, pace: Pace = iter) -> None:
    """Without sound, and without the source's metadata."""
    video, frames = cut.cutting.video, cut.cutting.frames
    times = np.append(timeline_of(video).times, video.duration)
    patches: dict[int, list[Patch]] = {}
    if spotter := cut.spotter:
        keys = pace(key_frames(video, frames, spotter.every))
        patches = follow(video, {frame: spotter.find(video, frame, cut.camera) for frame in keys})
    shown = times + cut.cutting.offset
    images = (
        blurred(image, patches.get(frame, []) + drawn_patches(cut.regions, *shown[frame : frame + 2]))
        for frame, image in zip(frames, stream_images(video, frames, *even_size(video, _SIZE)), strict=True)
    )
    write_video(path, images, (times[frames.start : frames.stop + 1] - times[frames.start]).tolist())
