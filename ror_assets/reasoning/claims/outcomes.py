"""What the facts say of each outcome of a closed question, and of a whole answer."""

from collections.abc import Sequence
from string import ascii_uppercase

from ror_assets.dataset.answers import outcome
from ror_assets.dataset.items import Item
from ror_assets.dataset.tasks import task_of
from ror_assets.dataset.timestamps import canonical_text
from ror_assets.perception.records import Fact
from ror_assets.reasoning.claims.checker import Checker, Support
from ror_assets.reasoning.claims.statements import option_statement, sentences, span_of, statement

_LEAST = 1e-3


def outcome_support(
    checker: Checker, question: str, options: Sequence[str], facts: Sequence[Fact]
) -> dict[str, Support]:
    """By letter, or for No and Yes, in that order. The probabilities sum to 1. Times must be canonical."""
    if not options:
        yes = checker.support(statement(question), facts, span_of(question))
        return {"No": Support(1 - yes.probability, yes.fact), "Yes": yes}
    each = [
        checker.support(option_statement(question, option), facts, span_of(option) or span_of(question))
        for option in options
    ]
    total = sum(max(one.probability, _LEAST) for one in each)
    return {
        letter: Support(max(one.probability, _LEAST) / total, one.fact)
        for letter, one in zip(ascii_uppercase, each, strict=False)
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
    asked = span_of(item.canonical_stem)
    each = [checker.sentence_support(one, facts, asked) for one in sentences(canonical_text(answer))]
    return min((one for one in each if one.fact), key=lambda one: one.probability, default=Support())
