"""What the page says of each system, metric and ground, for a reader who has not met them."""

from ror_assets.project.settings.answering import ONLY

_SYSTEMS = {
    "judged": "The policy's picks with any edits: the answers that are submitted",
    "oracle": "The best candidate on every item, found with the gold answers. No real system can do this",
    "blind": "Never sees the video. It chooses by the wording, and otherwise gives the most typical annotated answer",
    "base": "The model before tuning",
    "reason": "Writes down what it sees, and then answers",
    "recite": "Answers at once, in the annotations' style",
    "observe": "Answers from the facts measured in the video",
    "routing": "Gives each task to the specialist that did best on validation, and asks no judge",
    "neutral": "Takes whichever of two candidates the judge prefers",
    "winner_last": "Keeps the expected winner unless the judge is sure that the video contradicts it",
    "calibrated": "Follows the judge only on tasks where that helped on validation",
    "combined": "Adds the specialists' calibrated probabilities, and weighs open answers by metric and facts",
    "checked": "Weighs the candidates against the measured facts and the specialists' confidence",
    "with_place_names": "The policy's picks, with the place name on the screen added",
    "with_event_windows": "The policy's picks, with the time of the event added",
}
_ROLES = {
    "specialist": "A specialist that the judge may pick",
    "variant": "Scored beside the others, and never picked",
    "outside": "Answers made elsewhere",
    "partial": "Answers made elsewhere",
}

METRICS = {
    "accuracy": "Share of right answers",
    "bertscore_f1": "Likeness to the gold answer (BERTScore F1)",
    "miou": "Overlap with the gold interval (mean IoU)",
    "macro_f1": "Mean F1 over the classes",
}
STEPS = {
    "settle": "Closed answers that contradict each other take the likeliest outcome",
    "structure": "A clip's closed answers are made to fit the board's structure",
    "second_pass": "Open questions are answered again, given the clip's other answers",
    "place_name": "The place name on the screen is added",
    "event_window": "The time of the event is added",
}
SUBSETS = {
    "holdout": "Nothing was trained or fitted on these videos, and every score above comes from them.",
    "validation": "The judge was fitted on these videos, so they have no pick, and are in no score above.",
    "submission": "These test questions have no gold answer, and so no score.",
}

GROUNDS = {
    "agreed": "The candidates agreed",
    "unopposed": "There was one candidate",
    "combined": "The candidates were weighed together",
    "routing": "The expected winner stood",
    "no_video": "There was no video to judge by",
    "expected_unfit": "The expected winner's answer was unfit",
    "challenger_unfit": "The challenger's answer was unfit",
    "expected_refuted": "A fact contradicted the expected winner",
    "expected_guessed": "The expected winner only guessed",
    "judge_kept": "The judge kept the expected winner",
    "judge_overruled": "The judge overruled the expected winner",
    "judge_unreadable": "The judge's reply was unreadable",
    "twin": "It explains the option chosen in its mcq twin",
    "twin_option_text": "No candidate explains its mcq twin's option",
    "fallback": "No candidate was usable",
}


def meaning(system: str, role: str) -> str:
    """One sentence, without its full stop. Empty for a model that the user named."""
    if role == "model":
        return ""
    if role == "policy" and system.startswith(ONLY):
        return f"Always takes the answer of {system.removeprefix(ONLY)}"
    return _SYSTEMS.get(system) or _ROLES.get(role, "")
