"""One copy of perception's networks for all cameras."""

from typing import cast

import numpy as np

from ror_assets.incidents.live.station import InTurn, MakeWatcher
from ror_assets.perception.camera import CameraSetup
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.scene.memory import Memory
from ror_assets.perception.watcher import Watcher
from ror_assets.project.layout import Project

_TRIAL_SIZE = 224


def watchers_of(project: Project) -> MakeWatcher:
    """Both networks are tried now, so that the first crash neither waits for one nor finds it broken."""
    settings = project.recipe.perception
    eyes, blank = Eyes(settings.matcher, settings.detector, project.stores), np.zeros((360, 640, 3), np.uint8)
    eyes.embed_in(blank, _TRIAL_SIZE)
    eyes.detect_in(blank, _TRIAL_SIZE)
    shared = cast(Eyes, InTurn(eyes))

    def make(setup: CameraSetup, memory: Memory) -> Watcher:
        return Watcher(setup, shared, memory, detect_every=settings.detect_every)

    return make
