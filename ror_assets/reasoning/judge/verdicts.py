"""Every policy's verdict on every item, from the hearings and with no model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.errors import RorError
from ror_assets.project.settings.answering import CHECKED, COMBINED, ONLY, ROUTING, JudgeSettings
from ror_assets.reasoning.fitness import FALLBACK, Fitness, fitness, stock_answer, words
from ror_assets.reasoning.judge.calibration import GUESSED, checked_preference, log_odds, objection, preference
from ror_assets.reasoning.judge.hearing import neutral_order, offers_by_item
from ror_assets.reasoning.judge.pooling import Weights, pooled, spokesman, voices
from ror_assets.reasoning.judge.prefilter import CONTESTED
from ror_assets.reasoning.judge.ranking import best_of
from ror_assets.reasoning.options import letter_and_text, outcomes
from ror_assets.reasoning.records import Calibration, Candidate, Hearing, Subsets, Verdict


def decide(
    subsets: Subsets,
    candidates: Sequence[Candidate],
    hearings: Sequence[Hearing],
    calibration: Calibration,
    settings: JudgeSettings,
) -> list[Verdict]:
    """Verdicts of routing, of the judging policies in `settings`, and of each system alone where it has candidates."""
    _check_policy(settings.policy, hearings)
    offers, weights = offers_by_item(candidates), Weights(calibration.weights)
    verdicts: list[Verdict] = []
    for subset, asked in subsets.items():
        items = {item.item_id: item for item in asked}
        cases = [
            (hearing, items[hearing.item_id], offers.get((subset, hearing.item_id), {}))
            for hearing in sorted(hearings, key=lambda hearing: (hearing.video_id, hearing.item_id))
            if hearing.subset == subset and hearing.item_id in items
        ]
        for policy in (ROUTING, *settings.judging_policies, *({CHECKED, COMBINED} & {settings.policy})):
            picked = {
                item.item_id: _combined(hearing, item, offered, weights)
                if policy == COMBINED
                else _verdict(policy, hearing, item, offered, *_pick(policy, hearing, calibration, settings))
                for hearing, item, offered in cases
            }
            for hearing, item, offered in cases:
                verdict = picked[item.item_id]
                if (twin := picked.get(hearing.twin_id)) and twin.winner != FALLBACK:
                    letter = outcome(items[twin.item_id], twin.answer)
                    verdict = _follow_twin(verdict, twin, letter, hearing, item, offered, settings)
                verdicts.append(verdict)
        alone = {ONLY + system for hearing, _, _ in cases for system in hearing.ranking}
        for policy in sorted(alone | {settings.policy} if settings.policy.startswith(ONLY) else alone):
            verdicts += [_alone(policy, *case) for case in cases]
    return verdicts


def _check_policy(policy: str, hearings: Sequence[Hearing]) -> None:
    known = sorted({ONLY + system for hearing in hearings for system in hearing.ranking})
    if hearings and policy.startswith(ONLY) and policy not in known:
        raise RorError(f"judge.policy is {policy}, which names no specialist. Use one of: {', '.join(known)}.")


def _pick(policy: str, hearing: Hearing, calibration: Calibration, settings: JudgeSettings) -> tuple[str, str]:
    """The winner and the ground."""
    if policy == CHECKED and hearing.checks:
        return _checked(hearing, calibration)
    if hearing.ground != CONTESTED:
        return hearing.kept, hearing.ground
    if policy == "neutral":
        lead, margin = _lead(hearing.for_challenger("neutral", neutral_order(hearing.item_id))), 0.0
    elif policy == "winner_last":
        lead = _lead(hearing.for_challenger("guided", True))
        margin = log_odds(settings.overrule_at) + max(calibration.first_position_lean, 0.0)
    else:
        fitted = next((entry.margin for entry in calibration.margins if entry.task == hearing.task), None)
        if policy in (ROUTING, CHECKED) or fitted is None:
            return hearing.kept, ROUTING
        lead, margin = preference(hearing), fitted
    if lead is None:
        return hearing.kept, "judge_unreadable"
    return (hearing.ranking[1], "judge_overruled") if lead > margin else (hearing.kept, "judge_kept")


def _combined(hearing: Hearing, item: Item, offered: Mapping[str, Candidate], weights: Weights) -> Verdict:
    heard = voices(hearing, item, offered)
    probabilities = pooled(item, heard, weights)
    if task_of(item).is_choice and probabilities:
        answer = outcomes(item)[probabilities.index(max(probabilities))]
        winner = spokesman(item, answer, heard, weights)
    else:
        winner = best_of(hearing, item, heard, probabilities, weights)
        answer = offered[winner].answer if winner else ""
    if not winner:
        return _verdict(COMBINED, hearing, item, offered, "", FALLBACK)
    ground = "unopposed" if len(heard) == 1 else "agreed" if all(one.answer == answer for one in heard) else COMBINED
    saw_video = any(one.saw_video for one in heard) if task_of(item).is_choice else offered[winner].saw_video
    verdict = _verdict(COMBINED, hearing, item, offered, winner, ground)
    return replace(verdict, answer=answer, saw_video=saw_video, probabilities=probabilities)


def _checked(hearing: Hearing, calibration: Calibration) -> tuple[str, str]:
    found = objection(hearing)
    if found and (calibration.guesses_yield if found[1] == GUESSED else calibration.objections_stand):
        return found
    margin = next((entry.margin for entry in calibration.checked_margins if entry.task == hearing.task), None)
    lead, rival = checked_preference(hearing), hearing.checks[1]
    if margin is None or lead is None:
        return hearing.kept, ROUTING
    return (rival.system, "judge_overruled") if lead > margin else (hearing.kept, "judge_kept")


def _lead(probability: float | None) -> float | None:
    return None if probability is None else log_odds(probability)


def _verdict(
    policy: str, hearing: Hearing, item: Item, offered: Mapping[str, Candidate], winner: str, ground: str
) -> Verdict:
    about = (policy, hearing.subset, item.item_id, item.video_id, item.task)
    expected = hearing.ranking[0] if hearing.ranking else FALLBACK
    if not winner:
        return Verdict(*about, FALLBACK, stock_answer(item, hearing.duration), expected, FALLBACK, saw_video=False)
    its = offered[winner]
    return Verdict(*about, winner, its.answer, expected, ground, its.saw_video, probabilities=its.probabilities)


def _alone(policy: str, hearing: Hearing, item: Item, offered: Mapping[str, Candidate]) -> Verdict:
    own = offered.get(policy.removeprefix(ONLY))
    winner = own.system if own and fitness(item, own.answer, own.finish) else ""
    return _verdict(policy, hearing, item, offered, winner, "unopposed")


def _follow_twin(
    verdict: Verdict,
    twin: Verdict,
    twin_letter: str | None,
    hearing: Hearing,
    item: Item,
    offered: Mapping[str, Candidate],
    settings: JudgeSettings,
) -> Verdict:
    """An explanation of another option cannot be given this letter, so the option's own text is the last resort."""
    letter = next((match.open_letter for match in hearing.matches if match.closed_letter == twin_letter), None)
    if letter is None:
        return verdict
    contenders = (verdict.winner, *hearing.ranking) if settings.twins == "explained" else ()
    for candidate in (offered[system] for system in contenders if system in offered):
        explains = len(words(candidate.answer)) > 1 and outcome(item, candidate.answer) == letter
        if explains and fitness(item, candidate.answer, candidate.finish) == Fitness.SOUND:
            if candidate.system == verdict.winner:
                return verdict
            followed = _verdict(verdict.policy, hearing, item, offered, candidate.system, "twin")
            return replace(followed, probabilities=verdict.probabilities)
    answer = letter_and_text(item, letter)
    return replace(verdict, winner=twin.winner, answer=answer, ground="twin_option_text", saw_video=twin.saw_video)
