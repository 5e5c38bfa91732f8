"""Starts a station for each camera, and writes what they report into the log."""

import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from ror_assets.errors import RorError
from ror_assets.incidents.cameras import save_camera
from ror_assets.incidents.live import outbox
from ror_assets.incidents.live.catches import Catch, log_catch
from ror_assets.incidents.live.chores import Chores
from ror_assets.incidents.live.coverage import Coverage
from ror_assets.incidents.live.feed import Feed
from ror_assets.incidents.live.folder import FolderFeed
from ror_assets.incidents.live.listing import Listing
from ror_assets.incidents.live.shelf import Shelf
from ror_assets.incidents.live.sources import Source, folders_of
from ror_assets.incidents.live.station import MakeWatcher, Station
from ror_assets.incidents.live.stream import StreamFeed
from ror_assets.incidents.log import watching
from ror_assets.incidents.log.backups import start_log
from ror_assets.incidents.log.incoming import delete_leftovers, receipt
from ror_assets.incidents.log.records import Entry
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.recordings.folders import Folders
from ror_assets.incidents.recordings.growing import length_of
from ror_assets.incidents.recordings.origins import Cameras, on_clock
from ror_assets.incidents.recordings.times import in_its_pass, time_in_path
from ror_assets.progress import notice
from ror_assets.project.layout import WATCH_LOCK, Project

DESK_URL = "http://127.0.0.1:8766"

_REPORT_EVERY = 3.0
_LOOK_SECONDS = 0.1


@dataclass(frozen=True)
class Alerts:
    webhook: str | None = field(default=None, repr=False)
    desk_url: str = DESK_URL
    on_event: Callable[[Entry], object] = lambda entry: None


def watch(
    project: Project,
    sources: Sequence[Source],
    load_models: Callable[[Project], MakeWatcher],
    alerts: Alerts,
    stopping: threading.Event,
) -> None:
    """Until `stopping` is set."""
    log, caught = IncidentLog(project.root), queue.SimpleQueue[Catch]()
    with _alone(project), ExitStack() as stack:
        start_log(log)
        _note_folders(project, sources)
        delete_leftovers(log)
        chores = stack.enter_context(closing(Chores(project, log)))
        courier = stack.enter_context(closing(outbox.Courier(log, alerts.webhook))) if alerts.webhook else None
        stack.callback(stopping.set)
        make_watcher = load_models(project)
        folders = folders_of(sources, project.recipe.incidents.log.camera_pattern)
        stations = [_station(project, one, folders, chores, make_watcher, caught, stopping) for one in sources]
        clerk, due = _Clerk(log, stations, caught, alerts), 0.0
        for station in stations:
            station.thread.start()
        while any(station.thread.is_alive() for station in stations):
            if time.monotonic() > due or not caught.empty():
                due = time.monotonic() + _REPORT_EVERY
                for station in stations:
                    station.setup = chores.setup(station.setup.camera_id)
                clerk.write_or_keep(chores.cameras)
                if courier:
                    courier.wake()
            time.sleep(_LOOK_SECONDS)
        clerk.write(chores.cameras, is_last=True)
    _say_what_waits(log)


@contextmanager
def _alone(project: Project) -> Iterator[None]:
    lock = FileLock(project.root / WATCH_LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise RorError(f"Another `ror watch` is running in {project.root}. Give one command all the cameras.") from None
    try:
        yield
    finally:
        lock.release()


def _note_folders(project: Project, sources: Sequence[Source]) -> None:
    """Then `ror report` gives a folder's files to the same camera, and logs none of their events again."""
    named = {name for name, camera in project.inputs.cameras.items() if camera.source}
    for source in sources:
        if isinstance(source.place, Path) and source.camera_id not in named:
            try:
                save_camera(project, source.camera_id, {"source": str(source.place)})
            except (RorError, OSError) as error:
                notice(
                    f"{source.camera_id} is watched, but its folder could not be noted. {error}\nSet "
                    f"`cameras.{source.camera_id}.source` yourself, or `ror report` may log its events again."
                )


def _station(
    project: Project,
    source: Source,
    folders: Folders,
    chores: Chores,
    make_watcher: MakeWatcher,
    caught: queue.SimpleQueue[Catch],
    stopping: threading.Event,
) -> Station:
    name, log = source.camera_id, IncidentLog(project.root)
    with log.open() as transaction:
        earlier, bookmarks = watching.heard(transaction).get(name), watching.bookmarks(transaction, name)
    coverage = Coverage(source, earlier)

    def time_of(path: Path) -> datetime | None:
        named, zone = time_in_path(path, chores.cameras.incidents.log.day_first), chores.cameras.zone_of(name)
        return named and on_clock(in_its_pass(named, zone, path, lambda: length_of(path)), zone)

    def is_its(path: Path) -> bool:
        return next(folders.owners(path, path.parents), None) == name

    feed: Feed
    if isinstance(source.place, Path):
        shelf = Shelf(Listing(source.place, project.own_paths, is_its), bookmarks)
        if earlier is None or earlier.source != source.shown:
            shelf.pass_over_the_archive()
        feed = FolderFeed(shelf, time_of, coverage, stopping)
    else:
        feed = StreamFeed(source.place, coverage, stopping)
    return Station(log, chores.setup(name), feed, coverage, make_watcher, caught, stopping)


class _Clerk:
    """Keeps all that it is told until the log has taken it, so that a locked log or a full disk loses nothing."""

    def __init__(
        self, log: IncidentLog, stations: Sequence[Station], caught: queue.SimpleQueue[Catch], alerts: Alerts
    ) -> None:
        self._log, self._stations, self._caught, self._alerts = log, stations, caught, alerts
        self._catches: list[Catch] = []
        self._gaps: list[tuple[str, float, float, str]] = []
        self._bookmarks: list[dict[str, watching.Bookmark | None]] = [{} for _ in stations]
        self._problem = ""

    def write_or_keep(self, cameras: Cameras) -> None:
        try:
            self.write(cameras)
            self._problem = ""
        except (RorError, OSError) as error:
            if str(error) != self._problem:
                notice(f"{error}\nWatching goes on. Events and their alerts wait in memory until the log takes them.")
            self._problem = str(error)

    def write(self, cameras: Cameras, is_last: bool = False) -> None:
        reports = []
        # Before the events, so that no bookmark is stored ahead of one that it vouches for.
        for station, moved in zip(self._stations, self._bookmarks, strict=True):
            moved |= station.feed.take_bookmarks()
            heard, gaps = station.coverage.take()
            self._gaps += [(heard.camera_id, *gap) for gap in gaps]
            reports.append(
                replace(heard, zone=cameras.zone_of(heard.camera_id), reported_at=time.time() * (not is_last))
            )
        while not self._caught.empty():
            self._catches.append(self._caught.get())
        with self._log.open(write=True) as transaction:
            entries = [entry for one in self._catches if (entry := log_catch(self._log, transaction, one, cameras))]
            for entry in entries if self._alerts.webhook else ():
                outbox.post(transaction, entry, self._alerts.desk_url)
            for heard, moved in zip(reports, self._bookmarks, strict=True):
                watching.report_on(transaction, heard)
                watching.move_bookmarks(transaction, heard.camera_id, moved)
            for gap in self._gaps:
                watching.add_gap(transaction, *gap)
        self._catches, self._gaps, self._bookmarks = [], [], [{} for _ in self._stations]
        for entry in entries:
            with suppress(OSError):
                receipt(self._log, entry.video_digest).unlink()
            self._alerts.on_event(entry)


def _say_what_waits(log: IncidentLog) -> None:
    with log.open() as transaction:
        if count := outbox.waiting(transaction):
            notice(f"Alerts not yet delivered: {count:,}. The next `ror watch` with a --webhook sends them.")
