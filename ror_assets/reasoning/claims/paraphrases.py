"""Puts a sentence into the vocabulary's words, and marks the phrases whose words would mislead one by one."""

import re

from rapidfuzz import process
from rapidfuzz.distance import OSA

_SOMEONE = r"(?:(?:some|any)(?:one|body)|(?:a |any )?(?:person|people))"
_ROAD = r"(?:road(?:way)?|carriageway|street|highway|motorway|freeway)"
_IS = r"(?: is| are| was| were)?"
_RUN_OVER = r"(?:r[au]n\w*|knock\w*) (?:over|down)"
_THE_PICTURE = r"(?: \w+)? of the (?:picture|frame|image|screen|view|shot)"

_SAME_AS = {
    r"n['’]t\b": " not",
    rf"\b{_SOMEONE}{_IS}(?: (?:walk|stand|runn)\w*)? (?:on|in|along) the {_ROAD}": "a pedestrian visible on the road",
    rf"\b{_SOMEONE}(?=(?: \w+){{0,2}} {_RUN_OVER})": "a person",
    rf"({_RUN_OVER}) {_SOMEONE}": r"\1 a person",
    r"\b(?:hit\w*|appl\w+) the brakes?\b": "brakes",
    r"\b(?:video|clip|camera|footage|recording|this|it) (?:show|contain|captur|catch|depict|record|film)\w*": "",
    r"\bhow (?:long|soon|far|many seconds) (?:after|from|into) the (?:start|beginning|clip|video)": "when",
    rf"\b(everything|all){_IS} (?:ok(?:ay)?|fine|all ?right|well)\b": r"\1 normal",
    rf"\b(?:any|some)thing{_IS} (?:dangerous|hazardous|wrong)\b|\bdangerous (?:situation|event)s?": "incident",
    rf"\b(?:kind|type|sort) of (?:{_ROAD}|place|location|area)\b": "setting",
}
_MEAN_MORE = (
    r"(?:in|on) time",
    rf"(?:who|{_SOMEONE})(?: has)? (?:filmed|recorded|shot|observed|captured|caught|took)(?! part| up)",
    r"hit[- ](?:and|&|n)[- ]run",
    r"contact(?:s|ed)?(?= (?:some|any|the (?:police|emergency)))",
    r"(?:total|complete) wreck|(?:(?<=car )|(?<=vehicle ))(?:a wreck|wrecked)",
    # The side of a vehicle, and not of the picture.
    rf"(?:hit|struck|strike)\w* (?:\w+ ){{0,3}}(?:on|in) (?:the|its) (?:left|right)\b(?!{_THE_PICTURE})",
)
_OFTEN_MISSPELT = (
    *("collision", "collisions", "accident", "accidents", "pedestrian", "pedestrians", "motorcycle", "motorcycles"),
    *("vehicle", "vehicles", "involved", "happened", "occurred", "direction", "directions", "afterwards"),
)

_REWRITES = [(re.compile(pattern), words) for pattern, words in _SAME_AS.items()]
_IDIOM = re.compile(rf"\b(?:{'|'.join(_MEAN_MORE)})\b")
_LONG_WORD = re.compile(r"\b[a-z]{6,12}\b")


def plainly(text: str) -> str:
    """In lower case. A phrase that means more than its words becomes one unknown word, joined by underscores."""
    text = _LONG_WORD.sub(_respelt, " ".join(text.casefold().split()))
    for pattern, words in _REWRITES:
        text = pattern.sub(words, text)
    return _IDIOM.sub(lambda found: re.sub(r"\W+", "_", found[0]) + "_", text)


def _respelt(word: re.Match[str]) -> str:
    found = process.extractOne(word[0], _OFTEN_MISSPELT, scorer=OSA.distance, score_cutoff=1)
    return found[0] if found else word[0]
