"""Faults of the kinds that real annotations have, for the audit to find. They spoil traces, never answers."""

import re
from collections.abc import Callable
from dataclasses import replace

from ror_assets.dataset.items import RawItem


def _invisible_source(trace: str) -> str:
    return f"The provided scene description and metadata confirm the layout. {trace}"


def _colon_decimals(trace: str) -> str:
    return re.sub(r"(00:\d\d)\.(\d\d)", r"\1:\2", trace)


def _no_times(trace: str) -> str:
    return re.sub(r"At 00:\d\d\.\d\d", "Then", trace)


_DEFECTS: tuple[tuple[str, Callable[[str], str]], ...] = (
    ("scene_description", _invisible_source),
    ("open_qa", _colon_decimals),
    ("video_summarization", _no_times),
)


def with_defect(items: list[RawItem], number: int) -> list[RawItem]:
    """Spoil one trace of the video with this number. Every fourth video stays clean."""
    if number % 4 == len(_DEFECTS):
        return items
    task, spoil = _DEFECTS[number % 4]
    return [replace(item, reasoning=spoil(item.reasoning)) if item.task == task else item for item in items]
