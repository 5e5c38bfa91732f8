"""Yes-or-no questions on what a clip shows. A small model answers these far better than it picks from a list."""

from collections.abc import Sequence

from ror_assets.vlm.interface import Choice, Probabilities

SIGHTINGS = {
    kind: Choice(f"{question} Answer Yes or No.", ("Yes", "No"))
    for kind, question in {
        "pedestrian": "Is someone walking on the road?",
        "cyclist": "Is there a cyclist in this video?",
        "animal": "Is there an animal in this video?",
        "crash": "Is there a car crash in this video?",
    }.items()
}


def likelihoods(answers: Sequence[Probabilities]) -> dict[str, float]:
    """The probability of each of `SIGHTINGS`, without those whose answer could not be read."""
    return {kind: answer[0] for kind, answer in zip(SIGHTINGS, answers, strict=True) if answer}
