"""What `ror watch` does beside watching. It may take seconds, so it has a thread that no alert waits for."""

import threading
import time
from dataclasses import replace

from ror_assets.errors import RorError
from ror_assets.incidents.log.backups import back_up
from ror_assets.incidents.log.dismissals import by_camera, dismissals_in
from ror_assets.incidents.log.placing import follow_zones
from ror_assets.incidents.log.retention import Rules, prune
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.pages.outputs import write_sheets
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.perception.camera import CameraSetup
from ror_assets.progress import notice
from ror_assets.project.config import load_project
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.video.content import state_of

_LOOK_SECONDS = 2.0
_PRUNE_EVERY = 3600
_REST_PER_SECOND_OF_WRITING = 20
"""The sheets hold every event, so a long log has them written less often."""


class Chores:
    """Follows ror.yaml and people's dismissals, writes the sheets, and applies retention."""

    def __init__(self, project: Project, log: IncidentLog) -> None:
        self.cameras, self._log = _cameras_of(project, log), log
        self._usual_kind = project.recipe.perception.camera
        self._settings_state: object = None
        self._naming: object = None
        self._written = (-1, -1)
        self._write_due = self._prune_due = 0.0
        self._problem, self._closing = "", threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def setup(self, camera_id: str) -> CameraSetup:
        setup = self.cameras.setup(camera_id)
        return replace(setup, kind=self._usual_kind) if setup.kind == "auto" else setup

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        is_last = False
        while not is_last:
            is_last, problem = self._closing.wait(_LOOK_SECONDS), ""
            for chore in (self._follow_settings, self._follow_zones, self._prune, self._write):
                try:
                    chore()
                except (RorError, OSError) as error:
                    problem = problem or str(error)
            if problem and problem != self._problem:
                notice(f"{problem}\nWatching goes on as before.")
            self._problem = problem

    def _follow_settings(self) -> None:
        state = state_of(self._log.root / CONFIG_FILE), self._log.state()[0]
        if state != self._settings_state:
            self.cameras, self._settings_state = _cameras_of(load_project(self._log.root), self._log), state

    def _follow_zones(self) -> None:
        if self.cameras.naming != self._naming:
            follow_zones(self._log, self.cameras)
            self._naming = self.cameras.naming

    def _prune(self) -> None:
        if time.monotonic() > self._prune_due and (rules := Rules.of(self.cameras.incidents.log)):
            prune(self._log, rules)
            self._prune_due = time.monotonic() + _PRUNE_EVERY

    def _write(self) -> None:
        state, began = self._log.state(), time.monotonic()
        if state != self._written and (began > self._write_due or self._closing.is_set()):
            spent = time.thread_time()
            write_sheets(self._log)
            self._written = state
            self._write_due = time.monotonic() + _REST_PER_SECOND_OF_WRITING * (time.thread_time() - spent)
        back_up(self._log)


def _cameras_of(project: Project, log: IncidentLog) -> Cameras:
    return Cameras.of(project, by_camera(dismissals_in(log)))
