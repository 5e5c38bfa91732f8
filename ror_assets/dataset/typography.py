"""Editors change spaces, quotes and the encoding of accents. Texts are kept as written, and read through these."""

import re
import unicodedata

_OTHER_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_STRAIGHT = str.maketrans("‘’“”–—", "''\"\"--")


def plain_spaces(text: str) -> str:
    """The text with ordinary spaces, and every character in its place."""
    return text if text.isascii() else _OTHER_SPACES.sub(" ", text)


def plain_form(text: str) -> str:
    """One form for texts that differ only in typography."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_STRAIGHT)
    return " ".join(text.split())
