"""Tells a place name from the other text that cameras burn in, by its form. No place is listed here."""

import re
import unicodedata

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_WEEKDAY = r"\b(?:mon|tue|wed|thu|fri|sat|sun)(?:s|rs|day|sday|nesday|rsday|urday)?(?![a-z])"
_DATE = "|".join(
    (
        r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",
        r"\d{1,2}[-/.]\d{1,2}[-/.](?:\d{4}|\d\d)",
        r"\d{4} ?年 ?\d{1,2} ?月 ?\d{1,2} ?日",
        rf"{_DAY}[- ]?{_MONTH}(?![a-z])(?:[- ,]+\d{{4}})?",
        rf"\b{_MONTH}\.? ?{_DAY}(?:,? ?\d{{4}})?\b",
    )
)
_TIME = r"\d{1,2}(?: ?: ?\d\d){1,2}(?:\.\d+)?(?: ?[ap]\.?m\b)?(?: ?(?:utc|gmt|bst|[ecmp][sd]?t)\b)?"
# A weekday alone may be part of a name, as in "Sun St".
_CLOCK = re.compile(rf"(?:{_WEEKDAY}[., ]*)?(?:{_DATE}|{_TIME})(?: *{_WEEKDAY}(?= *(?:\d|$)))?|星期.", re.I)
_CAMERA = re.compile(r"\b(?:(?:ip ?)?cam(?:era)?|cctv|ch(?:annel)?|ipc|ptz)[ _#:.-]*(?:id|no)?[ #:.]*\d[\d.-]*", re.I)
_READINGS = re.compile(
    r"\d+ ?(?:km/?h|[km]ph|fps|°[cf]?)|\b[nsew]:? ?\d+\.\d{3,}|-?\d+\.\d{3,} ?[nsew]?\b|^(?:live|rec)\b(?= *$| *[-|:])",
    re.I,
)
_EDGES = " -–—|:,;_/#•·"

_ROAD = re.compile(
    r"(?<=\w)\.? (?:road|rd|street|st|avenue|ave?|boulevard|blvd|lane|ln|way|wy|drive|dr|highway|hwy|freeway|fwy"
    r"|parkway|pkwy|expressway|expy|motorway|turnpike|tpke|pike|bypass|bridge|tunnel|flyover|underpass|overpass|circus"
    r"|square|sq|plaza|place|pl|court|ct|crescent|cres|terrace|grove|hill|parade|embankment|quay|gate|corner|cross"
    r"|crossing|junction|jct|interchange|roundabout|rbt|gyratory|broadway|trail|loop|ramp|exit)\b"
    r"|\b(?:rue|avenida|calle|carrer|rua|viale|piazza|jalan|ulica|autoroute) \w"
    r"|\w(?:stra(?:ss|ß)e|straat|platz|allee|gatan|vägen)\b"
    r"|\w(?:路|街|大道|桥|橋|隧道|高速|交差点|通り|사거리|대로)",
    re.I,
)
_ROUTE = re.compile(r"(?:^|(?<=[/@&] )|(?<=[/@&]))(?:[ABM]\d{1,4}|(?:I|US|SR|SH|Hwy|HWY|Route)[- ]?\d{1,3})\b")
_JUNCTION = re.compile(r"\w\w ?[/&] ?\w\w|\w @ ?\w|\w at [A-Z0-9]")
_OWNER = re.compile(
    r"©|®|™|^@|https?:|www\.|\.(?:com|org|net|gov|tv|co)\b|cam(?:era)?s?\b"
    r"|\b(?:transport(?:ation)?|department|dept|dot|authority|agency|council|police|ministry|roads|highways|traffic"
    r"|news|tv|channel|media|studios?|inc|ltd|llc|copyright|courtesy|subscribe|signal|cctv|security|systems?)\b",
    re.I,
)


def is_camera_text(text: str) -> bool:
    """Whether it holds a clock, a date or a camera's number."""
    return bool(_CLOCK.search(text) or _CAMERA.search(text))


def name_in(text: str) -> str:
    """A line without its clock, date, camera number, speed and position. Empty if no name could be left."""
    text = unicodedata.normalize("NFKC", text)
    for pattern in (_CLOCK, _CAMERA, _READINGS):
        text = pattern.sub(" ", text).strip()
    text = re.sub(r"^\d{3,} ?[-|:] ", "", " ".join(text.split()).strip(_EDGES))
    # In sans-serif type, 1 is a bare stroke. No word is spelt like "AI" or "M4I" at the head of a road's name.
    text = re.sub(r"(?<![^\s/])[ABM][I\d]{1,4}(?= [A-Z]|/)", lambda route: route[0].replace("I", "1"), text)
    has_letters = sum(map(str.isalpha, text)) >= 3 or _ROUTE.search(text)
    return text if has_letters and not _names_an_owner(text) else ""


def _names_an_owner(text: str) -> bool:
    # "Police Station Rd" is a place all the same.
    return bool(_OWNER.search(text)) and not _ROAD.search(text)


def place_marks(name: str) -> int:
    """How many signs of a place the name has: a kind of road, a route number, two roads that meet."""
    return len(_ROAD.findall(name)) + len(_ROUTE.findall(name)) + len(_JUNCTION.findall(name))


def has_road(name: str) -> bool:
    return bool(_ROAD.search(name))


def is_proper_name(name: str) -> bool:
    """Capitalised words, unlike a sentence, a model number or a brand such as "RoadEye"."""
    words = re.findall(r"[^\W_]+", name)
    capitalised = [word for word in words if word.isalpha() and (word.istitle() or word.isupper())]
    small = [word for word in words if word in ("and", "at", "of", "on", "the", "upon", "s")]
    return 0 < len(capitalised) <= 5 and len(capitalised) + len(small) == len(words)
