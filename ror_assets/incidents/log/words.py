"""What a search box's words mean, for events and for recordings."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from ror_assets.incidents.log.records import Recording

_SYNONYMS = (
    ("accident", "crash", "collision", "collide", "smash"),
    ("hazard", "danger"),
    ("lorry", "truck", "hgv"),
    ("pedestrian", "person", "people", "walker"),
    ("cyclist", "bicycle", "bike"),
    ("motorcycle", "motorbike", "motorcyclist", "moped", "scooter", "bike"),
    ("bus", "buses", "coach", "minibus"),
    ("grey", "gray"),
    ("night", "dark"),
    ("day", "daylight"),
    ("overturn", "flip", "rollover"),
)
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("d", ""), ("ed", ""), ("ing", ""), ("ing", "e"))
_MOST_WORDS = 20
_SMALL_WORDS = ("a", "an", "the", "at", "by", "in", "on", "of", "and", "with", "during")
_TIME_OF_DAY = re.compile(r"\b(night|day)[\W_]?time\b", re.IGNORECASE)


def full_text(search: str, cameras: Iterable[str]) -> str:
    """An FTS5 query for all the words. Each is quoted, so that none is read as an operator."""
    words = _words(_TIME_OF_DAY.sub(r"\1", search))[:_MOST_WORDS]
    terms = []
    if camera := _camera_in(words, cameras):
        name, words = camera
        terms.append(f'"{" ".join(_words(name))}"')
    telling = [word for word in words if word.lower() not in _SMALL_WORDS]
    for word in telling if telling or terms else words:
        forms = {word.lower(), *(re.sub(f"{ending}$", stem, word.lower()) for ending, stem in _ENDINGS)}
        alike = sorted({other for group in _SYNONYMS if not forms.isdisjoint(group) for other in group})
        terms.append(" OR ".join(f'"{other}"' for other in alike) or f'"{word}"*')
    return " AND ".join(f"({term})" for term in terms)


def recordings_with(search: str, recordings: Sequence[Recording]) -> list[Recording]:
    """Those with all the words in their name, camera or time."""
    if camera := _camera_in(_words(search), {one.camera_id for one in recordings}):
        recordings = [one for one in recordings if _folded(one.camera_id) == _folded(camera[0])]
    parts = _plain(search).split()
    texts = (_plain(f"{one.video.video_id} {one.camera_id} {one.started_at or ''}") for one in recordings)
    return [one for one, text in zip(recordings, texts, strict=True) if all(part in text for part in parts)]


def _camera_in(words: Sequence[str], cameras: Iterable[str]) -> tuple[str, list[str]] | None:
    """The camera that is named, and the other words. Word by word, Gate A would find Gate B, and cam1 cam10."""
    folded = [word.casefold() for word in words]
    for camera in sorted(cameras, key=lambda camera: (-len(camera), camera)):
        name = _folded(camera)
        if len(name) > 1 or camera[-1:].isdigit():
            for at in range(len(words)):
                if folded[at : at + len(name)] == name:
                    return camera, [*words[:at], *words[at + len(name) :]]
    return None


def _words(text: str) -> list[str]:
    # A separate accent would split its word: macOS writes names so, and İ has one in lower case.
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text))


def _folded(text: str) -> list[str]:
    return [word.casefold() for word in _words(text)]


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
