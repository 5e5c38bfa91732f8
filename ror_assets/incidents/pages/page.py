"""The incident job's offline summary: a card for each clip. It links to nothing outside its folder of pictures."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ror_assets.errors import RorError
from ror_assets.incidents.log.ranking import urgency
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.pages import wording
from ror_assets.incidents.pages.card import Card, finding
from ror_assets.incidents.pages.pictures import Pictures, Play, Still
from ror_assets.progress import track
from ror_assets.templating import render
from ror_assets.video.records import Unreadable

_OUTCOMES = ("accident", "hazard", "no incident", "failed")
# The folders of a path, as in "ffmpeg cannot open /home/me/clips/7.mp4", but not the parts of a web address.
_FOLDERS = re.compile(
    r"(?<![\w:/.])(?:[A-Za-z]:|\\)?[/\\](?:[^/\\\n]*?[^/\\\s][/\\])+?(?=[^/\\]+?(?:\.\w+\b(?![/\\])|$))"
)


@dataclass(frozen=True)
class _Media:
    stills: Sequence[Still]
    problem: str | None
    """Why there are no stills."""
    play: Play | None
    events: dict[str, Play]


def render_page(log: IncidentLog, cards: Sequence[Card], unreadable: Sequence[Unreadable], blur: bool) -> str:
    """The page's text. The frames and clips that it shows are saved in the project."""
    pictures, cards = Pictures(log, blur), sorted(cards, key=_gravest_first)
    media = [_media(card, pictures) for card in track(cards, "Saving evidence", len(cards))]
    pictures.drop_unused()
    return render(
        "incidents/pages/templates/page.html",
        cards=list(zip(cards, media, strict=True)),
        tally=Counter(card.outcome for card in cards),
        doubtful=sum(bool(card.doubts) for card in cards),
        unreadable=unreadable,
        blur=blur,
        finding=finding,
        pathless=_pathless,
        wording=wording,
    )


def _pathless(message: str, card: Card | None = None) -> str:
    """The page is passed on, so it names no folder of this machine."""
    return _FOLDERS.sub("", message.replace(f"{card.video.path.parent}{os.sep}", "") if card else message)


def _gravest_first(card: Card) -> tuple[int, float, bool]:
    return _OUTCOMES.index(card.outcome), -urgency(card.event) if card.event else 0, not card.doubts


def _media(card: Card, pictures: Pictures) -> _Media:
    try:
        stills, problem = pictures.stills(card), None
    except RorError as error:
        stills, problem = [], str(error)
    standing = (entry for entry in card.entries if entry.status != "dismissed")
    events = {entry.event_id: play for entry in standing if (play := pictures.of_event(card, entry))}
    if card.event:
        return _Media(stills, problem, events.get(card.event.event_id), events)
    return _Media(stills, problem, pictures.of_doubt(card) if card.doubts else None, events)
