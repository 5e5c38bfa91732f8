"""Item ids: made from content where a file gives none, and recognised after a spreadsheet took them for numbers."""

import hashlib
import json
import re
from collections.abc import Iterable

from ror_assets.dataset.items import RawItem
from ror_assets.dataset.typography import plain_form

SPREADSHEET_FIX = (
    "A spreadsheet does this to ids that look like numbers. Go back to the original file, and if you must edit it "
    "there, import the item_index column as Text."
)

_ROUNDED = re.compile(r"\d(?:[.,]\d+)?e[+-]\d+|\d[.,]\d+e\d+|inf|#num!|#{3,}", re.IGNORECASE)
_DIGITS_A_SPREADSHEET_KEEPS = 15


def content_id(item: RawItem, copy: int = 1) -> str:
    """Sixteen hex digits that depend on the item alone.

    The answer and trace count, as one video can have two annotation sets that ask the same question. `copy` numbers
    items that are equal in every field, so their order cannot matter.
    """
    content = [item.task, *map(plain_form, (item.video_id, item.question, item.answer, item.reasoning)), copy]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def is_rounded(item_id: str) -> bool:
    """Whether an id reads like `1.23E+15`. A real one such as `1234e567` has neither a point nor a sign."""
    return bool(_ROUNDED.fullmatch(item_id))


def _as_number(item_id: str) -> str | None:
    digits = re.sub(r"[.,]0{1,2}\Z|[, ]", "", item_id)
    if not digits.isdecimal():
        return None
    digits = digits.lstrip("0")
    return digits[:_DIGITS_A_SPREADSHEET_KEEPS].ljust(len(digits), "0")


def taken_for_numbers(unknown: Iterable[str], missing: Iterable[str]) -> dict[str, str]:
    """The unknown ids that are missing ones after losing leading zeros or a sixteenth digit, each with its original."""
    originals = {_as_number(item_id): item_id for item_id in missing if item_id.isdecimal()}
    return {item_id: originals[number] for item_id in unknown if (number := _as_number(item_id)) in originals}
