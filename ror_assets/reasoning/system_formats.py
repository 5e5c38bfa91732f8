"""A system as formats 1 and 2 stored it, in today's shape."""

from typing import Any


def from_format_2(system: dict[str, Any]) -> dict[str, Any]:
    """Those formats listed tuned specialists alone, with one set of frames, and the observer's casebook apart."""
    if all("kind" in one for one in system["specialists"]):
        return system
    shared = {"kind": "tuned", "frames": system["frames"], "answering": system["answering"], "sees": "frames"}
    observer = [{"kind": "observer", "casebook": system["casebook"]}] if system.get("casebook") else []
    rest = {name: value for name, value in system.items() if name != "casebook"}
    return rest | {"specialists": [*(shared | one for one in system["specialists"]), *observer]}
