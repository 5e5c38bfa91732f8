"""Whether a word for a crash means one. "Crash barrier" does not, and "no collision" tells of none."""

import re

from ror_assets.reasoning.claims.gist import gist
from ror_assets.reasoning.claims.paraphrases import plainly
from ror_assets.reasoning.claims.propositions import STATES, is_about_a_crash
from ror_assets.reasoning.claims.vocabulary import CRASH

_NOUN = r"(?:crash|collision|accident)"
_COMPOUND = re.compile(
    rf"\b(?:{_NOUN}|impact)[- ]"
    r"(?:barrier|helmet|test|cushion|rail|dumm|sign|warning|avoid|attenuat|black ?spot|prone)\w*"
    rf"|\b(?:risk|chance|danger|history|likelihood) of (?:an? )?{_NOUN}s?|\b(?:earlier|previous|past) {_NOUN}s?"
    r"|\b(?:speed|road) bumps?|\beye contact|\bimpacts? of\b|\bimpacts? on (?:the )?traffic|\bby accident"
)
_UNMISTAKABLE = re.compile(rf"\b(?:{_NOUN}|colli|rear[- ]end|t-?bon|broadsid|side[- ]?(?:swip|on\b)|head[- ]on|shunt)")
_MODIFIER = re.compile(rf"^(?:wh\w+|how \w+) (?:\w+ )?(?:is|are) (?:the|an?) {_NOUN} (\w+)(?<!ing)(?<!ed)\b")
_OTHER_NOUN = re.compile(r"\b(?:the|an?) (?:bump|contact|touch|knock|strike|ram)s?\b")
_CAUSES = frozenset(("why", "cause", "caused", "causes", "fault", "blame", "how"))
_DENIED = re.compile(
    r"\b(?:(?:no|not|never|nobody|nothing|none|neither|avoid\w*|prevent\w*|free of)"
    r"(?: (?!and\b|but\b|before\b)\w+){0,3}?"
    rf"|without(?: an?| any)?) (?:{CRASH})\b(?: or (?:{CRASH})\b)?|\b{_NOUN}[- ]free\b"
)


def means_a_crash(text: str) -> bool:
    """Words such as "hit", "bump" and "from behind" have other uses, so they count only among words that are read."""
    text = _COMPOUND.sub("thing", plainly(text))
    about = gist(text)
    if (modified := _MODIFIER.search(text)) and modified[1] in about.strange:
        return False
    if _UNMISTAKABLE.search(text):
        return is_about_a_crash(about) or about.about("before the crash", "after the crash", "during the crash")
    if not about.mentions and (_OTHER_NOUN.search(text) or about.about(*STATES["weather"])):
        return False
    return bool(re.search(rf"\b(?:{CRASH})\b", text)) and _CAUSES.issuperset(about.strange)


def tells_of_a_crash(sentence: str) -> bool:
    return is_about_a_crash(gist(_DENIED.sub("thing", _COMPOUND.sub("thing", plainly(sentence)))))
