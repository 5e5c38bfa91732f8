"""The five-part form of a TAR-RE trace."""

import re
from collections.abc import Mapping

from ror_assets.reasoning.claims.statements import sentences as sentences

SECTIONS = ("scene", "query", "evidence", "reason", "conclusion")

TAG = re.compile(rf"<(/?)({'|'.join(SECTIONS)})>", re.IGNORECASE)
_WORD = re.compile(r"<\d+\.\d+ seconds>|\w+(?:['’-]\w+)*")


def sections(text: str) -> dict[str, str]:
    """Each section that is opened and then closed, in the order written. Of a repeated section, the first counts."""
    found: dict[str, str] = {}
    opened: re.Match[str] | None = None
    for tag in TAG.finditer(text):
        closes, name = bool(tag[1]), tag[2].lower()
        if closes and opened and opened[2].lower() == name:
            found.setdefault(name, text[opened.end() : tag.start()].strip())
        opened = None if closes else tag
    return found


def compose(parts: Mapping[str, str]) -> str:
    """The trace as specialists learn it, with each observation of the evidence on a line of its own."""
    padded = {name: f"\n{text}\n" if name == "evidence" else text for name, text in parts.items()}
    return "\n".join(f"<{name}>{text}</{name}>" for name, text in padded.items())


def words(text: str, times: bool = True) -> list[str]:
    """A text's words in lower case, without tags. A time counts as one word, or as none."""
    untagged = TAG.sub(" ", text).lower()
    return [word for word in _WORD.findall(untagged) if times or not word.startswith("<")]


def quotes(text: str, passage: str) -> bool:
    """Whether the text holds all of the passage word for word, whatever the case and punctuation."""
    quoted = words(passage)
    return bool(quoted) and f" {' '.join(quoted)} " in f" {' '.join(words(text))} "
