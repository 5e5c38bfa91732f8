"""All of perception's own that decides what is seen in a video. It is part of the store's key."""

from ror_assets.files import digest
from ror_assets.perception.rules import rules
from ror_assets.perception.scene.changes import CHANGES
from ror_assets.perception.scene.cues import CUES
from ror_assets.perception.scene.impacts import IMPACTS
from ror_assets.perception.scene.kind import KIND
from ror_assets.perception.scene.leaps import LEAPING
from ror_assets.perception.scene.road_ahead import LOOKING
from ror_assets.perception.scene.tracker import TRACKING
from ror_assets.perception.thresholds import WATCHING

CODE_VERSION = 5
"""Raise this when a change to perception changes what is seen, and no record of thresholds shows it."""


def watching_version() -> str:
    each = {rule.__name__: (rule.cameras, rule.thresholds) for rule in rules()}
    return digest(CODE_VERSION, WATCHING, KIND, IMPACTS, CHANGES, CUES, LEAPING, LOOKING, TRACKING, each)
