"""The networks with which a registered system measures a video and reads claims against the facts."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ror_assets.perception.facts import facts_of
from ror_assets.perception.records import Fact, Seen
from ror_assets.progress import notice
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.claims.own_facts import FactFile, Told, all_told_facts
from ror_assets.reasoning.claims.reader import ModelReader, Reader
from ror_assets.video.catalogue import normal
from ror_assets.video.records import Video

if TYPE_CHECKING:
    from ror_assets.perception.camera import CameraSetup
    from ror_assets.perception.networks.eyes import Eyes


class Senses(Protocol):
    def eyes(self, settings: PerceptionSettings) -> "Eyes": ...

    def reader(self, settings: FactSettings) -> Reader: ...


class KeptSenses:
    """Loads each network once, and holds it for the next video."""

    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._eyes: dict[str, Eyes] = {}
        self._readers: dict[FactSettings, Reader] = {}

    def eyes(self, settings: PerceptionSettings) -> "Eyes":
        # Imported late: a system that sees frames alone should not wait for OpenCV.
        from ror_assets.perception.networks.eyes import Eyes

        return self._eyes.setdefault(
            settings.model_dump_json(), Eyes(settings.matcher, settings.detector, self._stores)
        )

    def reader(self, settings: FactSettings) -> Reader:
        return self._readers.setdefault(settings, ModelReader(settings, self._stores))


def gather_facts(
    settings: PerceptionSettings | None,
    file: Path | None,
    videos: Mapping[str, Video],
    stores: Stores,
    senses: Senses,
    camera: "CameraSetup | None" = None,
) -> list[Fact]:
    """What perception measures in these videos, and those of the user's own facts that are about them."""
    facts: list[Fact] = []
    at_hand = [replace(video, video_id=video_id) for video_id, video in videos.items() if video.frame_count]
    if settings and at_hand:
        from ror_assets.perception.camera import CameraSetup
        from ror_assets.perception.clips import ClipWatcher

        camera = camera or CameraSetup()
        cameras = {normal(video.path): camera for video in at_hand}
        for seen in ClipWatcher(settings, stores, senses.eyes(settings)).watch_all(at_hand, cameras):
            if isinstance(seen, Seen):
                facts += facts_of(seen, camera.threshold)
            else:
                notice(f"{seen.video_id} is answered without measured facts. {seen.problem}")
    return [*facts, *own_facts_about(file, videos)] if file else facts


def own_facts_about(file: Path, videos: Mapping[str, Video]) -> list[Fact]:
    told = told_about(file, {video_id: video.path for video_id, video in videos.items()})
    return all_told_facts(told, {video_id: video.duration for video_id, video in videos.items() if video.frame_count})


def told_about(file: Path, paths: Mapping[str, Path]) -> dict[str, list[Told]]:
    """A row names one of these videos by its id, or by the end of its path."""
    return _read(file, file.stat().st_mtime_ns if file.exists() else 0).about(paths, paths)


@lru_cache(1)
def _read(file: Path, changed: int) -> FactFile:
    return FactFile(file)
