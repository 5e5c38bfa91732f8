"""A similarity that needs no model, for tests of logic."""

import re
from collections import Counter


class Overlap:
    """F1 over lower-case words: 1 for the same words, 0 for none in common."""

    def f1(self, candidates, references):
        return [_f1(candidate, reference) for candidate, reference in zip(candidates, references, strict=True)]


def _f1(candidate, reference):
    one, other = (Counter(re.findall(r"\w+", text.lower())) for text in (candidate, reference))
    return 2 * (one & other).total() / (one.total() + other.total()) if one and other else 0.0
