"""What the facts say of each outcome of a closed question, and of a whole answer."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.dataset.timestamps import canonical_text
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims.checker import Checker, Support
from ror_assets.reasoning.claims.statements import option_statement, period_of, sentences, statement

_LEAST = 1e-3


def outcome_support(
    checker: Checker, question: str, options: Sequence[str], facts: Sequence[Fact]
) -> dict[str, Support]:
    """By letter, or for No and Yes, in that order. The probabilities sum to 1. Times must be canonical."""
    if not options:
        yes = checker.support(statement(question), facts, period_of(question))
        return {"No": replace(yes, probability=1 - yes.probability), "Yes": yes}
    each = [
        checker.support(option_statement(question, option), facts, period_of(option) or period_of(question))
        for option in options
    ]
    # Exactly one is true, so each counts by its odds.
    odds = [max(one.probability, _LEAST) / max(1 - one.probability, _LEAST) for one in each]
    findings = [one.finding for one in each]

    def is_stated(one: Support) -> bool:
        if one.finding == "supported":
            return findings.count("supported") == 1
        return one.stated or findings.count("contradicted") == len(each) - 1

    grounds = next((one.fact for one in each if one.stated), None)
    return {
        letter: Support(its / sum(odds), one.fact or grounds, is_stated(one))
        for letter, one, its in zip(ascii_uppercase, each, odds, strict=False)
    }


def answer_support(checker: Checker, item: Item, answer: str, facts: Sequence[Fact]) -> Support:
    """For a closed outcome, its probability. Free text is as likely as its least likely sentence."""
    task = task_of(item)
    if task.outcome in ("yes_no", "letter"):
        if task.outcome == "letter" and not item.options:
            return Support()
        supports = outcome_support(checker, item.canonical_stem, item.canonical_options, facts)
        return supports.get(outcome(item, answer) or "", Support())
    if task.outcome:
        return Support()
    asked = period_of(item.canonical_stem)
    each = [checker.sentence_support(one, facts, asked) for one in sentences(canonical_text(answer))]
    return min(
        (one for one in each if one.fact),
        key=lambda one: (one.finding != "contradicted", one.probability),
        default=Support(),
    )
