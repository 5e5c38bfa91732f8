"""What a watcher is told of its camera."""

from dataclasses import dataclass

import cv2
import numpy as np

from ror_assets.perception.dismissals import Dismissal, is_dismissed
from ror_assets.perception.records import Occurrence, Spot
from ror_assets.project.settings.perception import CameraSetting

Polygon = tuple[tuple[float, float], ...]
"""Its corners, as fractions of the frame."""


@dataclass(frozen=True)
class CameraSetup:
    camera_id: str = ""
    """Nothing is remembered of a camera that has none."""
    kind: CameraSetting = "auto"
    threshold: float = 0.5
    events: tuple[str, ...] | None = None
    """The situations that are looked for. None is all."""
    ignore: tuple[Polygon, ...] = ()
    dismissed: tuple[Dismissal, ...] = ()

    def wants(self, occurrence: Occurrence) -> bool:
        """Whether it is looked for at its place, however sure it is."""
        return (
            (self.events is None or occurrence.situation in self.events)
            and not self.ignores(occurrence.spot)
            and not is_dismissed(occurrence, self.dismissed)
        )

    def ignores(self, spot: Spot) -> bool:
        areas = (np.array(corners, np.float32) for corners in self.ignore)
        return any(cv2.pointPolygonTest(area, (spot.x, spot.y), measureDist=False) >= 0 for area in areas)
