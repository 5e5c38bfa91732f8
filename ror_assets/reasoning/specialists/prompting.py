"""What a specialist is asked. Lessons and requests both come from here, so training and use cannot drift apart."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from ror_assets.dataset.items import Item
from ror_assets.reasoning.specialists.own_prompts import prompt_for
from ror_assets.templating import render

Style = Literal["trace", "answer", "base"]

SECTION_TAGS = {"scene_description": "scene", "video_summarization": "summary"}
_SECTION_TAG = re.compile(r"<(/?)(scene|summary)>", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    """One prompt, and the items that its reply answers."""

    prompt: str
    items: tuple[Item, ...]
    merged: bool = False
    """The reply is a `<scene>` and a `<summary>`."""


@dataclass(frozen=True)
class Slice:
    text: str
    complete: bool


def plain_query(style: Style, item: Item, order: Sequence[int] | None = None) -> Query:
    return Query(prompt_for(item, canonical=style == "trace", order=order), (item,))


def queries_for(style: Style, items: Sequence[Item]) -> list[Query]:
    """The prompts for one video's items, in an order that does not depend on theirs."""
    items = sorted(items, key=lambda item: (item.task, item.item_id))
    if style != "answer":
        return [plain_query(style, item) for item in items]
    scenes, summaries = ([item for item in items if item.task == task] for task in SECTION_TAGS)
    return [plain_query(style, item) for item in items if item.task not in SECTION_TAGS] + [
        _merged_query(scene, summary) for scene, summary in zip_longest(scenes, summaries)
    ]


def _merged_query(scene: Item | None, summary: Item | None) -> Query:
    # A lone question gets a stock partner, as an adapter that learnt the pair has never seen either alone.
    prompt = render(
        "reasoning/specialists/prompts/scene_and_summary.jinja",
        scene=scene and prompt_for(scene),
        summary=summary and prompt_for(summary),
    )
    return Query(prompt, tuple(item for item in (scene, summary) if item), merged=True)


def join_sections(texts: Mapping[str, str]) -> str:
    """The merged reply that holds these texts, given by tag."""
    return "\n".join(f"<{tag}>{texts[tag]}</{tag}>" for tag in SECTION_TAGS.values() if tag in texts)


def slice_sections(reply: str, opening: str) -> dict[str, Slice]:
    """A merged reply's sections by tag. Text before any tag counts as the section `opening`, if it has no other."""
    lead, *pieces = _SECTION_TAG.split(reply)
    slices: dict[str, Slice] = {}
    for at in range(0, len(pieces), 3):
        closing, tag, text = pieces[at : at + 3]
        if not closing and text.strip():
            slices.setdefault(tag.lower(), Slice(text.strip(), complete=at + 3 < len(pieces)))
    if lead.strip():
        closed_by = pieces[1].lower() if pieces and pieces[0] else opening
        slices.setdefault(closed_by, Slice(lead.strip(), complete=bool(pieces)))
    return slices
