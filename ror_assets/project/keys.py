"""The one rule by which a record gains a field without losing what is stored under its key."""

from collections.abc import Mapping
from typing import Any

AddedLater = Mapping[str, Any]
"""The fields that came after results were first stored, each with the value that does what was done before.

That value is stated, and is not the field's default, so the default is free to improve.
"""


def for_key(fields: Mapping[str, Any], added_later: AddedLater) -> dict[str, Any]:
    """The fields that a key is made from: all but those that do what was done before they came."""
    return {name: value for name, value in fields.items() if name not in added_later or added_later[name] != value}
