"""How well questions are read when the facts are right: the reader's share of the observer's mistakes.

    python -m benchmarks.reading

Each question of `reading.yaml` is asked of two made-up scenes, one for Yes and one for No, so a guess gets 0.5. Those
about what is not measured are asked of every scene.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import yaml

from ror_assets.cli.output import print_table
from ror_assets.perception.facts import sentence
from ror_assets.perception.records import Fact, Party, Topic
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.claims.checker import Checker
from ror_assets.reasoning.claims.outcomes import outcome_support
from ror_assets.reasoning.claims.reader import ModelReader

_SETS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
UNMEASURED: list[str] = _SETS.pop("unmeasured")
QUESTIONS: dict[str, dict[str, list[str]]] = _SETS


def fact(topic: Topic, value: str, *parties: Party, x: float | None = None, start: float = 0, end: float = 8) -> Fact:
    return Fact("", topic, value, start, end, 0.9, sentence(topic, value, parties, x), x=x, parties=parties)


def setting(camera: str, light: str, weather: str, place: str, marking: str, *road_users: str) -> list[Fact]:
    stated = [fact("camera", camera), fact("light", light), fact("weather", weather), fact("place", place)]
    return [*stated, fact("marking", marking), *(fact("road user", kind) for kind in ("car", *road_users))]


JUNCTION, NO_CRASH = setting("fixed", "day", "overcast", "street", "none"), fact("collision", "none")
SCENES = {
    "calm": [*JUNCTION, NO_CRASH],
    "crash": [*JUNCTION, fact("collision", "collision", Party("car", "white"), Party("bus"), x=0.2)],
    "skid": [*JUNCTION, fact("collision", "collision", Party("motorcycle"), Party("car"), x=0.8)],
    "scare": [*JUNCTION, NO_CRASH, fact("hazard", "near miss", x=0.5)],
    "town": [
        *setting("moving", "night", "rain", "street", "crossing", "pedestrian"),
        *(fact("ego", "slows", end=4), fact("ego", "stops", start=4), fact("crossing", "from the left"), NO_CRASH),
    ],
    "mall": [
        *setting("moving", "day", "clear", "car park", "none", "lorry"),
        *(fact("ego", "speeds up"), fact("ego", "turns left", end=3), fact("crossing", "none"), NO_CRASH),
    ],
}


def accuracy(checker: Checker, asked: Mapping[str, Sequence[str]]) -> float:
    """An undecided answer counts half. Each miss is printed."""

    def credit(question: str, scene: str, yes: bool) -> float:
        chance = outcome_support(checker, question, (), SCENES[scene])["Yes"].probability
        earned = 0.5 if chance == 0.5 else float((chance > 0.5) == yes)
        if earned < 1:
            print(f"{question} On `{scene}`, Yes has {chance:.2f}.")
        return earned

    return fmean(credit(question, scene, scene == pair[0]) for question, pair in asked.items() for scene in pair)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--stores", type=Path, help="keep the models' results here, for the next run")
    stores, settings = parser.parse_args().stores, FactSettings()
    checker = Checker(ModelReader(settings, stores and Stores(stores)), settings.sure)
    rows = [(name, len(asked), accuracy(checker, asked)) for name, asked in QUESTIONS.items()]
    print_table(("Questions", "Count", "Accuracy"), rows, "With true facts")
    affirmed = fmean(
        outcome_support(checker, question, (), facts)["Yes"].probability > 0.5
        for question in UNMEASURED
        for facts in SCENES.values()
    )
    print(f"{len(UNMEASURED)} questions about what is not measured get Yes {affirmed:.1%} of the time.")


if __name__ == "__main__":
    main()
