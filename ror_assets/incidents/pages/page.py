"""The incident job's offline summary: a card for each clip, with its evidence."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from ror_assets.errors import RorError
from ror_assets.files import write_text
from ror_assets.incidents.captions.export import gravest_first, write_spreadsheet
from ror_assets.incidents.captions.sheet import write_reports
from ror_assets.incidents.log.footage import kept_times, plays_in_browsers
from ror_assets.incidents.log.records import Workings
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.pages.card import Card, finding
from ror_assets.incidents.pages.stills import EVIDENCE, Still, Stills
from ror_assets.incidents.records import CandidateReport, FrameCaption, IncidentReport, Onset
from ror_assets.progress import track
from ror_assets.templating import render
from ror_assets.video.encode import playable
from ror_assets.video.records import Unreadable, Video
from ror_assets.video.timeline import timeline_of

__all__ = ["EVENTS_SPREADSHEET", "EVIDENCE", "SPREADSHEET", "render_page", "write_incident_files"]

SPREADSHEET = "out/reports.spreadsheet.csv"
EVENTS_SPREADSHEET = "out/events.spreadsheet.csv"

_COPIES = "out/playable"
_LEAD_IN_SECONDS = 1.5
_LONGEST_COPY_SECONDS = 120
# The folders of a path that opens a message, as in "/home/me/clips/7.mp4 is damaged".
_FOLDERS = re.compile(r"^(?:[A-Za-z]:)?[/\\][^:;]*?(?=[^/\\]+\.\w+ )")


@dataclass(frozen=True)
class _Play:
    link: str
    time: float
    """In the recording, which the linked file may show only a part of."""


@dataclass(frozen=True)
class _Media:
    stills: Sequence[Still]
    problem: str | None
    """Why there are no stills."""
    play: _Play | None
    events: dict[str, _Play]


def write_incident_files(
    folder: Path,
    results: Sequence[IncidentReport],
    candidates: Sequence[CandidateReport],
    onsets: Sequence[Onset],
    captions: Sequence[FrameCaption],
    videos: Sequence[Video],
    unreadable: Sequence[Unreadable] = (),
    second_look: bool = False,
) -> Path:
    """Write `reports.csv`, `index.html`, the spreadsheet and the evidence under `folder`. Gives the page."""
    write_reports(folder / "reports.csv", [result.report for result in results if result.report])
    write_spreadsheet(folder / SPREADSHEET, results, {clip.video_id: clip.problem for clip in unreadable})

    video_of, onset_of = {video.video_id: video for video in videos}, {onset.video_id: onset for onset in onsets}
    candidates_of, captions_of = defaultdict(list), defaultdict(list)
    for candidate in candidates:
        candidates_of[candidate.video_id].append(candidate)
    for caption in sorted(captions, key=lambda caption: caption.frame):
        captions_of[caption.video_id].append(caption)
    cards = []
    for result in results:
        name = result.video_id
        workings = Workings(tuple(candidates_of[name]), onset_of.get(name), tuple(captions_of[name]), second_look)
        cards.append(Card(result, video_of[name], workings, plays_in_browsers=plays_in_browsers(video_of[name])))
    write_text(folder / "index.html", render_page(folder, cards, unreadable))
    return folder / "index.html"


def render_page(
    folder: Path, cards: Sequence[Card], unreadable: Sequence[Unreadable], log: IncidentLog | None = None
) -> str:
    """The page's text. The frames that it shows are saved under `folder`."""
    card_of = {card.result.video_id: card for card in cards}
    stills = Stills(folder, lambda video: kept_times(log, video) if log else timeline_of(video).times)
    cards = sorted(cards, key=lambda card: -card.event.confidence if card.event else 0)
    cards = [card_of[result.video_id] for result in gravest_first(card.result for card in cards)]
    media = [_media(folder, card, stills) for card in track(cards, "Saving evidence", len(cards))]
    stills.drop_unused()
    _drop_unused_copies(folder, cards)
    return render(
        "incidents/pages/templates/page.html",
        cards=list(zip(cards, media, strict=True)),
        tally=Counter(card.outcome for card in cards),
        doubtful=sum(bool(card.doubts) for card in cards),
        unreadable=[Unreadable(clip.video_id, _FOLDERS.sub("", clip.problem)) for clip in unreadable],
        spreadsheet=SPREADSHEET,
        events_spreadsheet=EVENTS_SPREADSHEET if log else None,
        finding=finding,
    )


def _drop_unused_copies(folder: Path, cards: Sequence[Card]) -> None:
    """Someone who deletes a recording must not be left with a hidden copy of all of it."""
    present = {card.video.digest for card in cards if not card.is_gone}
    for copy in (folder / _COPIES).glob("*.mp4"):
        if copy.stem not in present:
            copy.unlink(missing_ok=True)


def _media(folder: Path, card: Card, saved: Stills) -> _Media:
    try:
        stills, problem = saved.of(card), None
    except RorError as error:
        stills, problem = [], _FOLDERS.sub("", str(error))
    events = {}
    for entry in card.entries:
        if excerpt := card.excerpts.get(entry.event_id):
            time = max(entry.details.start - _LEAD_IN_SECONDS, excerpt.start)
            events[entry.event_id] = _Play(f"{_link(folder, excerpt.path)}#t={time - excerpt.start:.2f}", time)
    play = events.get(card.event.event_id) if card.event else None
    return _Media(stills, problem, play or _whole_clip(folder, card, stills), events)


def _whole_clip(folder: Path, card: Card, stills: Sequence[Still]) -> _Play | None:
    """Only a clip that needs a look is worth a transcoded copy, and a doubt is not worth one of a long recording."""
    needs_copy = card.start_frame or (card.doubts and card.video.duration <= _LONGEST_COPY_SECONDS)
    if card.is_gone or not (card.plays_in_browsers or needs_copy):
        return None
    doubted = max(card.moments, key=lambda moment: moment.risk).time if card.doubts and card.moments else 0.0
    start = next((still.time for still in stills if still.frame == card.start_frame), doubted)
    time = max(start - _LEAD_IN_SECONDS, 0)
    with suppress(RorError):
        path = card.video.path if card.plays_in_browsers else playable(card.video, folder / _COPIES)
        return _Play(f"{_link(folder, path)}#t={time:.2f}", time)
    return None


def _link(folder: Path, video: Path) -> str:
    """Relative, so that the page shows no home folder and can move with its clips."""
    try:
        return quote(os.fsencode(Path(os.path.relpath(video.resolve(), folder.resolve())).as_posix()))
    except ValueError:
        return video.resolve().as_uri()
