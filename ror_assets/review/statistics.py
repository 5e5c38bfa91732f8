"""The majority on a pair, the test between two systems, and the raters' agreement."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from ror_assets.review.records import Vote


@dataclass(frozen=True)
class Agreement:
    raters: int
    votes: int
    shared_pairs: int
    """Pairs with two or more votes, on which `observed` and `kappa` rest."""
    observed: float | None
    """How often two raters of a pair gave the same vote, averaged over pairs."""
    kappa: float | None
    """Fleiss's kappa: 1 is full agreement and 0 is chance. None if there is nothing but ties."""
    left_share: float | None
    """The share of preferences that went to the text shown as A. Far from 0.5, raters favour a side."""


def majority(votes: Sequence[Vote]) -> int | None:
    """The text that more than half of the raters preferred, if any."""
    preferred, count = Counter(vote.preferred for vote in votes).most_common(1)[0]
    return preferred if 2 * count > len(votes) else None


def sign_flip_p(margins: Iterable[int]) -> float:
    """The exact two-sided p-value of the videos' wins minus losses. With one pair a video, it is the sign test.

    A video's questions are not independent, so its whole margin changes sign at once.
    """
    margins = [margin for margin in margins if margin]
    total = sum(map(abs, margins))
    # chances[n] is the chance that the margins which come out positive add up to n.
    chances = np.zeros(total + 1)
    chances[0] = 1.0
    for size in map(abs, margins):
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(1.0, float(chances[np.abs(2 * np.arange(total + 1) - total) >= abs(sum(margins))].sum()))


def agreement(votes_by_pair: Iterable[Sequence[Vote]]) -> Agreement:
    groups = list(votes_by_pair)
    votes = [vote for group in groups for vote in group]
    shared = [Counter(vote.preferred for vote in group) for group in groups if len(group) > 1]
    observed = kappa = None
    if shared:
        alike = [sum(comb(count, 2) for count in counts.values()) / comb(counts.total(), 2) for counts in shared]
        observed = sum(alike) / len(shared)
        ties = sum(counts[None] / counts.total() for counts in shared) / len(shared)
        # The sides are shuffled, so by chance each text is as likely as the other.
        chance = ties**2 + (1 - ties) ** 2 / 2
        kappa = (observed - chance) / (1 - chance) if chance < 1 else None
    went_left = [vote.preferred == vote.left for vote in votes if vote.preferred is not None]
    left_share = sum(went_left) / len(went_left) if went_left else None
    return Agreement(len({vote.rater for vote in votes}), len(votes), len(shared), observed, kappa, left_share)
