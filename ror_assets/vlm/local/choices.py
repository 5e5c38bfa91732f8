"""The probability of each option of a choice, from forward passes alone."""

import math
from collections.abc import Callable
from statistics import fmean

from scipy.special import softmax
from torch import Tensor

from ror_assets.vlm.interface import Choice, Probabilities, TextChoice
from ror_assets.vlm.local.chat import Ids, common_length
from ror_assets.vlm.local.features import Prefix
from ror_assets.vlm.local.network import Network


def weigh(network: Network, logits_of: Callable[[Ids, int], Tensor], prefix: Prefix, choice: Choice) -> Probabilities:
    """`logits_of(suffix, count)` gives the logits after each of the suffix's last `count` tokens."""
    if not choice.options:
        return ()
    question = network.suffix_ids(prefix, choice.prompt)
    # Each option is tokenised with the words before it: " A" after "Answer:" is not the token "A".
    replies = [network.chat.start(_joined(choice.start, option), thinking=False) for option in choice.options]
    network.check_length(prefix, len(question) + max(map(len, replies)), choice.prompt)
    per_token = isinstance(choice, TextChoice) and choice.per_token
    common = 0 if per_token else common_length(*replies)
    stem, endings = question + replies[0][:common], [reply[common:] for reply in replies]

    scores: dict[Ids, float] = {(): 0.0}
    for ending in sorted(set(endings), key=lambda ids: (-len(ids), ids)):
        if ending in scores:
            continue
        # One pass scores every option that differs from this one in its last token only.
        logits = logits_of(stem + ending[:-1], len(ending)).float().log_softmax(-1).cpu()
        for other in endings:
            if other and other[:-1] == ending[: len(other) - 1]:
                scores[other] = float(logits[range(len(other)), other].sum())
    return _by_mean(endings, scores) if per_token else _shares(endings, scores)


def _by_mean(endings: list[Ids], scores: dict[Ids, float]) -> Probabilities:
    """As if each were of the mean length, so that options of equal length get their true probabilities."""
    usual = fmean(map(len, endings))
    levels = [usual * scores[ending] / len(ending) if ending else -math.inf for ending in endings]
    return tuple(softmax(levels).tolist()) if usual else None


def _joined(start: str, option: str) -> str:
    needs_space = (start[-1:].isalnum() or start.endswith((":", ",", "."))) and option[:1].isalnum()
    return f"{start} {option}" if needs_space else start + option


def _shares(endings: list[Ids], scores: dict[Ids, float]) -> Probabilities:
    """A reply that goes on to "No one" counts for that option, and not also for "No"."""
    best = max(scores[ending] for ending in endings)
    own: dict[Ids, float] = {}
    for ending in sorted(set(endings), key=lambda ids: (-len(ids), ids)):
        longer = sum(share for other, share in own.items() if other[: len(ending)] == ending)
        own[ending] = max(0.0, math.exp(scores[ending] - best) - longer)
    total = sum(own[ending] for ending in endings)
    return tuple(own[ending] / total for ending in endings) if total > 0 else None
