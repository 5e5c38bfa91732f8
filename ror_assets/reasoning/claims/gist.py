"""What a sentence speaks of: its road users, its measured subjects, and the words that are neither."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from ror_assets.reasoning.claims.paraphrases import plainly
from ror_assets.reasoning.claims.vocabulary import (
    ASKING,
    CAMERA_CAR,
    COLOURS,
    GO_WITH,
    KINDS,
    NUMBERS,
    PLACES,
    PLAIN_WORDS,
    SUBJECTS,
    VEHICLES,
)

ALL = 0
"""The `count` of "each car"."""

_NUMBER = rf"\d{{1,4}}|{'|'.join(NUMBERS)}"
_MENTION = re.compile(
    r"\b(?:(?P<every>all|each|every)(?: of)? )?(?:(?P<some>either|any|one|some|both) of )?"
    r"(?:(?P<definite>the|this|that|either) )?(?P<other>(?:an)?other |second )?"
    r"(?:(?:(?P<over>more than |at least )|(?P<exactly>exactly |precisely |only |just ))?"
    rf"(?P<count>{_NUMBER}|both|multiple|several) (?:or more )?)?"
    rf"(?:(?:dark |light )?(?P<colour>{'|'.join(COLOURS)}) )?"
    rf"(?:{'|'.join(f'(?P<kind{place}>{names})' for place, (names, _, _) in enumerate(KINDS))})\b"
)
_SUBJECTS = {name: re.compile(rf"\b(?:{words})\b") for name, words in SUBJECTS.items()}
_ASKING = {name: re.compile(rf"\b(?:{words})\b") for name, words in ASKING.items()}
_CAMERA_CAR = re.compile(rf"\b(?:{CAMERA_CAR})\b")
_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d]+")
# "The car" in these is where something is, and does not act.
_LANDMARK = re.compile(
    r"\b(in front|ahead|in the (?:path|way)) of (?:the|our) (?:camera[- ]|ego[- ])?(?:car|vehicle)\b"
)
THE_CRASH = re.compile(r"(?i)\b(?:the|this|that) (?:\w+ )?(?:crash|collision|accident|impact)\b")
_STRIKES = re.compile(
    r"\b(?:hit|hits|strikes?|struck|ram(?:s|med)?|rear[- ]end(?:s|ed)?|t-?bone[sd]?|\w+ into)\b(?! each| one another)"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e|ly)$")
_AT_A_PLACE = re.compile(rf"\b(?:at|in|on) (?:the|this) (?:{'|'.join(PLACES)})\b")
_COLOUR_OF_A_LIGHT = re.compile(r"\b(?:on|at|a|the) (?:red|green|yellow)\b")
_REMEMBERED = 8192


@dataclass(frozen=True)
class Mention:
    """A road user, or several alike, as a sentence names them."""

    words: str
    kinds: frozenset[str]
    exact: bool = True
    """False where the name says more than the kind, as "taxi" does."""
    colour: str | None = None
    count: int = 1
    """The fewest that there must be, or `ALL`."""
    definite: bool = False
    """"The car" is one in particular; "a car" is any."""
    plural: bool = False
    camera_car: bool = False
    other: bool = False
    any_of: bool = False
    """As in "either car", and "one of the cars"."""
    no_more: bool = False
    """`count` is also the most that there may be."""

    @property
    def is_general(self) -> bool:
        return self.kinds >= VEHICLES and not self.colour and not self.camera_car


@dataclass(frozen=True)
class Gist:
    mentions: tuple[Mention, ...]
    subjects: frozenset[str]
    """Keys of `SUBJECTS`."""
    asking: frozenset[str]
    """Keys of `ASKING`."""
    strange: tuple[str, ...]
    """The words about what perception does not measure."""
    either: bool = False
    """It has an "or"."""
    number: int | None = None
    """A number that stands alone, as in the answer to "How many?"."""
    names_who_strikes: bool = False
    """It says which of two vehicles struck the other, and that is not measured."""

    def about(self, *subjects: str) -> bool:
        return not self.subjects.isdisjoint(subjects)

    @property
    def negates(self) -> bool:
        return self.about("negated", "uneventful")

    @property
    def counts(self) -> bool:
        return self.number is not None or any(one.count > 1 for one in self.mentions)


@lru_cache(_REMEMBERED)
def gist(text: str) -> Gist:
    """Of a text with no times in it."""
    text = plainly(text)
    strikes, is_the_crash = bool(_STRIKES.search(text)), bool(THE_CRASH.search(text))
    either = bool(re.search(r"\bor\b(?! more| not)", text))
    text, ours = _CAMERA_CAR.subn("|", _LANDMARK.sub(r"\1 |", text))
    text, subjects = _taken(_SUBJECTS, text)
    text, asking = _taken(_ASKING, text)
    mentions = [Mention("the camera car", frozenset(("car",)), definite=True, camera_car=True)] * bool(ours)
    mentions += mentions_in(text)
    left = [word for word in _WORD.findall(_MENTION.sub("|", text)) if word not in PLAIN_WORDS]
    # In "Was one of the vehicles a bus?" and "the driver of the bus", the general word adds no road user.
    if not all(one.is_general for one in mentions):
        mentions = [one for one in mentions if not one.is_general or not one.definite or one.other or one.count != 1]
    colours, number = [word for word in left if word in COLOURS], None
    if len(colours) == len(mentions) == 1 and not mentions[0].colour and not _COLOUR_OF_A_LIGHT.search(text):
        mentions = [replace(mentions[0], colour=COLOURS[colours[0]], definite=False, plural=False)]
        left.remove(colours[0])
    if "how many" in asking and (last := _WORD.findall(text)[-1:]) and (number := as_number(last[0])):
        left = [word for word in left if word != last[0]]
    idle = {word for one in subjects | asking for word in GO_WITH.get(one, ())}
    # "A crash at the junction" only says where the camera looks. Whether "the crash" is at one is a question.
    if subjects & {"collision", "incident", "wrong way"} and not is_the_crash and _AT_A_PLACE.search(text):
        idle |= set(PLACES)
    strange = tuple(word.replace("_", " ").strip() for word in left if word not in idle)
    two_vehicles = sum(one.definite and one.kinds <= VEHICLES and not one.camera_car for one in mentions) > 1
    directed = strikes and (two_vehicles or "the other" in subjects or "whom" in asking)
    return Gist(tuple(mentions), subjects - {"the other"}, asking, strange, either, number, directed)


def _taken(patterns: dict[str, re.Pattern[str]], text: str) -> tuple[str, frozenset[str]]:
    found = set()
    for name, pattern in patterns.items():
        text, count = pattern.subn("|", text)
        if count:
            found.add(name)
    return text, frozenset(found)


def mentions_in(text: str) -> list[Mention]:
    return [_mention(match) for match in _MENTION.finditer(text.casefold())]


def _mention(match: re.Match[str]) -> Mention:
    place = next(place for place in range(len(KINDS)) if match[f"kind{place}"])
    name, (_, kinds, exact) = match[f"kind{place}"], KINDS[place]
    count = 2 if match["some"] == "both" else as_number(match["count"] or "one") or 2
    any_of = match["definite"] == "either" or match["some"] not in (None, "both")
    return Mention(
        " ".join(filter(None, (match["colour"], name))),
        kinds,
        exact,
        COLOURS.get(match["colour"]),
        ALL if match["every"] and not match["count"] else count + (match["over"] == "more than "),
        definite=bool(match["definite"]) or "both" in (match["some"], match["count"]),
        plural=(name.endswith("s") and not name.endswith("bus")) or any_of,
        any_of=any_of,
        other=bool(match["other"]),
        no_more=bool(match["exactly"]),
    )


def as_number(word: str) -> int | None:
    return int(word) if word.isdecimal() and len(word) <= 4 else NUMBERS.get(word)


def content_words(text: str) -> list[str]:
    return list(dict.fromkeys(word for word in _WORD.findall(text.casefold()) if word not in PLAIN_WORDS))


@lru_cache(_REMEMBERED)
def stem(word: str) -> str:
    """One form for a word's endings, and for all the words for a collision."""
    if any(_SUBJECTS[name].fullmatch(word) for name in ("collision", "involved")):
        return "collision"
    return re.sub(r"(.)\1$", r"\1", _ENDING.sub("", COLOURS.get(word, word)))


def numbers_in(text: str) -> set[float]:
    """ "One" is left out, as most of its uses count nothing."""
    words = _WORD.findall(text.casefold())
    return {
        NUMBERS.get(word) or float(word) for word in words if word != "one" and (word in NUMBERS or word[0].isdecimal())
    }
