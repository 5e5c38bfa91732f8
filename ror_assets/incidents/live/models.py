"""One copy of perception's networks for all cameras."""

from typing import cast

import numpy as np

from ror_assets.incidents.live.station import InTurn, MakeWatcher
from ror_assets.perception.camera import CameraSetup
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.parties.thresholds import PARTIES
from ror_assets.perception.scene.conditions import GLIMPSE_SIZE
from ror_assets.perception.scene.memory import Memory
from ror_assets.perception.scene.wrecks import WRECK_SIZE
from ror_assets.perception.watcher import Watcher
from ror_assets.project.layout import Project


def watchers_of(project: Project) -> MakeWatcher:
    """Both networks are tried now, so that the first crash neither waits for one nor finds it broken."""
    settings = project.recipe.perception
    eyes, blank = Eyes(settings.matcher, settings.detector, project.stores), np.zeros((360, 360, 3), np.uint8)
    # A network's first picture of each size takes longer.
    for size in (GLIMPSE_SIZE, WRECK_SIZE):
        eyes.embed_in(blank, size)
    eyes.detect_in(blank, PARTIES.size)
    shared = cast(Eyes, InTurn(eyes))

    def make(setup: CameraSetup, memory: Memory) -> Watcher:
        return Watcher(setup, shared, memory, detect_every=settings.detect_every)

    return make
