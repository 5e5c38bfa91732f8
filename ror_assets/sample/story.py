"""A scene in words: the true statements that answers and reports are put together from."""

from dataclasses import dataclass

from ror_assets.sample.scenes import BRAKE_SECONDS, SKID_SECONDS, SLOW_SECONDS, Scene


@dataclass(frozen=True)
class Story:
    setting: str
    approach: str
    cause: str
    effect: str
    """With `cause`, a clause without capital or full stop."""
    outcome: str
    cause_time: float
    effect_time: float
    event: str
    """Completes "When does ...?"."""
    window: tuple[float, float]
    """When the event starts and ends."""
    hazard: str


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def tell(scene: Scene) -> Story:
    main, side, moment = f"the {scene.main}", f"the {scene.side}", scene.moment
    light = "at night" if scene.night else "by day"
    setting = f"An overhead camera shows a four-way junction with traffic lights {light}."
    approach = f"A {scene.main} comes from the {scene.main_origin} and a {scene.side} from the {scene.side_origin}."
    if scene.kind == "quiet":
        return Story(
            setting,
            approach,
            cause=f"{side} stops at the red light",
            effect=f"{main} crosses safely",
            outcome="No collision occurs.",
            cause_time=moment,
            effect_time=moment + 0.5,
            event=f"{side} slow down for the red light",
            window=(moment - SLOW_SECONDS, moment),
            hazard=f"There is no hazard: {side} waits at the red light.",
        )
    crash = scene.kind == "collision"
    return Story(
        setting,
        approach,
        cause=f"{side} runs the red light",
        effect=f"it hits the side of {main}" if crash else f"{main} brakes to a stop just short of it",
        outcome="Both stop in the junction." if crash else "No collision occurs.",
        cause_time=scene.violation,
        effect_time=moment,
        event=f"{side} hit {main} and skid to a stop" if crash else f"{main} brake hard",
        window=(moment, moment + SKID_SECONDS) if crash else (moment - BRAKE_SECONDS, moment),
        hazard=sentence(f"{side} runs the red light and {'hits' if crash else 'nearly hits'} {main}"),
    )
