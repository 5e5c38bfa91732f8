"""What a project's settings make of a file: its camera, that camera's clock, and what is looked for in it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timezone
from functools import cached_property
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from ror_assets.errors import RorError
from ror_assets.files import expanded
from ror_assets.incidents.recordings.folders import Folders
from ror_assets.incidents.recordings.names import camera_in_path
from ror_assets.incidents.recordings.times import in_its_pass
from ror_assets.perception.camera import CameraSetup
from ror_assets.perception.dismissals import Dismissal
from ror_assets.perception.records import Camera
from ror_assets.perception.rules import situations
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.project.problems import suggest
from ror_assets.project.settings.camera import CameraSettings, is_address
from ror_assets.project.settings.incidents import IncidentSettings
from ror_assets.video.catalogue import normal
from ror_assets.video.records import Video

_UNSET = CameraSettings()


@dataclass(frozen=True)
class Cameras:
    settings: Mapping[str, CameraSettings] = field(default_factory=dict)
    incidents: IncidentSettings = field(default_factory=IncidentSettings)
    folders: Mapping[str, Path] = field(default_factory=dict)
    """Of the cameras whose source is a recorder's folder."""
    kinds: Mapping[Path, Camera] = field(default_factory=dict)
    """From `fixed_cameras` and `moving_cameras`."""
    dismissed: Mapping[str, tuple[Dismissal, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, project: Project, dismissed: Mapping[str, tuple[Dismissal, ...]] | None = None) -> Self:
        inputs, cameras = project.inputs, project.inputs.cameras
        for name, camera in cameras.items():
            check_events(camera.events, f"{project.root / CONFIG_FILE}: cameras.{name}.events")
        folders = {
            name: (project.root / expanded(camera.source)).resolve()
            for name, camera in cameras.items()
            if camera.source and not is_address(camera.source)
        }
        kinds: dict[Path, Camera] = dict.fromkeys(map(normal, inputs.fixed_cameras), "fixed")
        kinds.update(dict.fromkeys(map(normal, inputs.moving_cameras), "moving"))
        return cls(cameras, project.recipe.incidents, folders, kinds, dismissed or {})

    @property
    def naming(self) -> object:
        """All that a file's camera and time follow from. It holds no password, and outlasts a move of the project."""
        log = self.incidents.log
        sources = {name: one.source for name, one in self.settings.items() if name in self.folders}
        zones = {name: one.time_zone for name, one in self.settings.items() if one.time_zone}
        return log.camera_pattern, log.day_first, log.time_zone, sources, zones

    @property
    def looking(self) -> object:
        """All that a file's setup follows from, but for `incidents.threshold` and dismissals."""
        own = {name: one.model_dump(exclude={"source", "time_zone"}) for name, one in self.settings.items()}
        return self.naming, own, list(self.kinds.items())

    @cached_property
    def _sources(self) -> Folders:
        return Folders(self.folders, self.incidents.log.camera_pattern)

    def id_of(self, path: Path) -> str:
        owners = self._sources.owners(path, path.resolve().parents if self.folders else ())
        return next(owners, None) or camera_in_path(path, self.incidents.log.camera_pattern)

    def zone_of(self, camera_id: str) -> str | None:
        return self.settings.get(camera_id, _UNSET).time_zone or self.incidents.log.time_zone

    def setup(self, camera_id: str) -> CameraSetup:
        camera = self.settings.get(camera_id, _UNSET)
        threshold = self.incidents.threshold if camera.threshold is None else camera.threshold
        dismissed = self.dismissed.get(camera_id, ()) if self.incidents.log.learn else ()
        return CameraSetup(camera_id, camera.kind, threshold, camera.events or None, camera.ignore, dismissed)

    def setup_for(self, path: Path) -> CameraSetup:
        """A choice of kind that was made for the file, or its nearest folder, goes before its camera's."""
        setup = self.setup(self.id_of(path))
        chosen = (self.kinds[place] for place in (path, *path.parents) if place in self.kinds)
        return replace(setup, kind=next(chosen, setup.kind))


def check_events(events: Iterable[str], place: str) -> None:
    for event in events:
        if event not in situations():
            raise RorError(f"{place}: `{event}` is no situation. {suggest(str(event), list(situations()))}")


def start_of(video: Video, stated: datetime, zone: str | None) -> datetime:
    """On its camera's clock."""
    return on_clock(in_its_pass(stated, zone, video.path, lambda: video.duration), zone)


def on_clock(moment: datetime, zone: str | None) -> datetime:
    """As a clock in that zone shows it, with a fixed offset so that it survives being stored.

    With no zone, a wall clock's time stays as it is, and so does one with its own offset. UTC becomes this machine's.
    """
    if zone is None:
        return moment.astimezone() if moment.utcoffset() == UTC.utcoffset(None) else moment
    local = moment.astimezone(ZoneInfo(zone)) if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone))
    return local.replace(tzinfo=timezone(local.utcoffset() or UTC.utcoffset(None)))
