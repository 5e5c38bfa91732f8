"""A dashcam's car brakes from a good pace to a standstill."""

from ror_assets.perception.rules.rule import Situation

BRAKING = Situation("hard braking", "hazard", "Hard braking", "the ego-car brakes hard and stops", "unknown", 10)


class HardBraking:
    situations = (BRAKING,)


RULE = HardBraking
