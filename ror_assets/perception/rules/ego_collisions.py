"""Collisions of a dashcam's own car."""

from ror_assets.perception.rules.rule import Situation


def _hits(whom: str, label: str, rank: int) -> Situation:
    heading = f"Ego-car hits {'an' if whom == 'animal' else 'a'} {whom}"
    return Situation(f"ego hits {whom}", "accident", heading, "the ego-car collides with {who}", label, rank)


HITS = {
    "pedestrian": _hits("pedestrian", "ego-car hits a pedestrian", 99),
    "cyclist": _hits("cyclist", "ego-car hits a crossing cyclist", 98),
    "vehicle": _hits("vehicle", "ego-car hits a vehicle", 80),
    "animal": _hits("animal", "ego-car hit an animal", 55),
}
IS_HIT = Situation(
    "ego is hit", "accident", "Ego-car is hit", "the ego-car is jolted by a collision", "vehicle hits ego-car", 78
)


class EgoCollisions:
    situations = (*HITS.values(), IS_HIT)


RULE = EgoCollisions
