"""The page's first words: which system is best, whether that is sure, and whether it beats blind."""

from collections.abc import Sequence

from ror_assets.project.settings.answering import CHECKED
from ror_assets.reasoning.pages.scoreboard import Scoreboard
from ror_assets.reasoning.pages.significance import BLIND, JUDGED, OVERALL, SignificanceRow
from ror_assets.reasoning.records import BiasFigure, Verdict
from ror_assets.scoring.significance import ENOUGH_VIDEOS

# Half of the last digit that the page shows.
_LEVEL = 0.0005
_RIVALS = ("specialist", "outside", "variant", "model")
_ONE_SIDED, _FEWEST_CALLS = 0.9, 6
_SURENESS = {
    "better": ", which is more than chance would give",
    "worse": ", which is more than chance would give",
    "no clear difference": ", which could be chance",
    "too few to tell": "",
}


def summary(board: Scoreboard) -> list[str]:
    own = board.subject
    if own is None:
        return []
    name = "The submitted system" if own.system == JUDGED else own.system
    best = board.best("submitted", "policy", "baseline", *_RIVALS) or own
    if best.value - own.value < _LEVEL:
        sentences, rival = [f"{name} scores best, with {own.value:.3f}."], board.best(*_RIVALS, besides=own.system)
    else:
        sentences = [f"The best score is {best.value:.3f}, by {best.system}. {name} scores {own.value:.3f}."]
        rival = best if best.system != BLIND else board.best(*_RIVALS, besides=own.system)
    if rival and (lead := board.lead(own.system, rival.system)):
        sentences.append(_against(rival.system, lead, "leads", "trails"))
    if lead := board.lead(own.system, BLIND):
        sentences.append(_against("blind (answering without the video)", lead, "beats", "loses to"))
    if len(sentences) > 1 and own.videos < ENOUGH_VIDEOS:
        sentences.append("There are too few videos to be sure of this.")
    return sentences


def _against(rival: str, lead: SignificanceRow, ahead: str, behind: str) -> str:
    if abs(lead.value) < _LEVEL:
        return f"It is level with {rival}."
    return f"It {ahead if lead.value > 0 else behind} {rival} by {abs(lead.value):.3f}{_SURENESS[lead.verdict]}."


def blind_warning(board: Scoreboard) -> str | None:
    own, blind = board.subject, board.score_of(BLIND)
    if own is None or blind is None or blind.value - own.value < _LEVEL:
        return None
    who = "The submitted system loses" if own.system == JUDGED else "Even the best model loses"
    return (
        f"{who} to the blind baseline, {own.value:.3f} against {blind.value:.3f}. Answers from the wording alone "
        "score higher, so these scores do not show that it understands the videos."
    )


def position_warning(bias: Sequence[BiasFigure], verdicts: Sequence[Verdict]) -> str | None:
    figure = next((one for one in bias if (one.measure, one.task) == ("last_position_rate", OVERALL)), None)
    if figure is None or figure.value is None or figure.items < _FEWEST_CALLS:
        return None
    share, position = max((figure.value, "last"), (1 - figure.value, "first"))
    if share < _ONE_SIDED:
        return None
    calls = f"all {figure.items:,}" if share == 1 else f"{int(share * figure.items + 1e-9):,} of {figure.items:,}"
    # The `checked` policy overrules on this ground too, but without asking the judge's model.
    changed = sum(verdict.ground == "judge_overruled" and verdict.policy != CHECKED for verdict in verdicts)
    effect = f"It changed {changed:,} of the submitted answers." if changed else "It changed no submitted answer."
    return f"The judge chose the {position} candidate in {calls} calls: it goes by position, not by the video. {effect}"
