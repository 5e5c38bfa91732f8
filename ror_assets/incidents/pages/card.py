"""What the incident page says of one clip: how its report came about, and why it may be wrong."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from ror_assets.incidents.log.footage import Excerpt
from ror_assets.incidents.log.records import Entry, Recording, Workings
from ror_assets.incidents.log.reporting import gravest
from ror_assets.incidents.pages.wording import COLLISION_TYPES, named, outcome, title_of
from ror_assets.incidents.records import FrameCaption, IncidentReport, Report
from ror_assets.incidents.vocabulary import ACCIDENT, DETECTIONS, NO_INCIDENT
from ror_assets.perception.records import Camera, Moment
from ror_assets.video.records import Video

_CRASH = re.compile(r"\b(?:crash|collid|collision|accident|wreck|overturn)", re.IGNORECASE)
_NEAR_THING = 0.25
_LIKELY = 0.75
_DENIAL = re.compile(r"\b(?:no|not|without|never|avoid\w*|near(?:ly)?|almost)\b[^.;]*", re.IGNORECASE)


@dataclass(frozen=True)
class Card:
    recording: Recording
    result: IncidentReport
    """With people's corrections."""
    source: Video | None
    """None if the video is no longer where it was."""
    workings: Workings
    entries: Sequence[Entry] = ()
    moments: Sequence[Moment] = ()
    excerpts: Mapping[str, Excerpt] = field(default_factory=dict)
    """By event id."""

    @property
    def video(self) -> Video:
        return self.source or self.recording.video

    @property
    def is_gone(self) -> bool:
        return self.source is None

    @cached_property
    def is_corrected(self) -> bool:
        """The report follows people's entries, and not the models'."""
        return self.result != self.recording.result

    @property
    def evidence_deleted(self) -> bool:
        return any(entry.evidence_deleted for entry in ([self.event] if self.event else self.entries))

    @cached_property
    def camera(self) -> Camera:
        """Moving where nothing says, as that is blurred more."""
        kinds = {entry.details.camera for entry in self.entries} or {moment.camera for moment in self.moments}
        return "fixed" if kinds == {"fixed"} else "moving"

    @property
    def stream(self) -> int:
        return self.event.details.stream if self.event else 0

    @property
    def title(self) -> str:
        report = self.result.report
        if self.event:
            return self.event.details.title
        return title_of(report) if report and report.detection != NO_INCIDENT else ""

    @property
    def words(self) -> str:
        """What a search looks in: what the clip shows, and not the page's reasons for thinking so."""
        report = self.result.report
        texts = [self.recording.camera_id, self.title, report.caption_before if report else ""]
        texts += [report.reason] if report and report.detection != NO_INCIDENT else []
        for entry in (one for one in self.entries if one.status != "dismissed"):
            event = entry.details
            texts += [
                entry.event_id,
                event.kind,
                event.title,
                event.text,
                event.light or "",
                *map(named, event.parties),
            ]
            texts += [COLLISION_TYPES[event.collision_type]] if event.collision_type else []
        return " ".join(dict.fromkeys(" ".join(texts).lower().split()))

    @property
    def outcome(self) -> str:
        return DETECTIONS[self.result.report.detection] if self.result.report else "failed"

    @property
    def start_frame(self) -> int | None:
        report = self.result.report
        return report.onset_frame if report and report.detection != NO_INCIDENT else None

    @cached_property
    def event(self) -> Entry | None:
        """The one that the report is about."""
        return gravest(self.entries, self.result.report)

    @property
    def was_voted_on(self) -> bool:
        """Where the onset stage clears a clip, the candidates only describe its scene: their number means nothing."""
        onset = self.workings.onset
        cleared = onset is not None and onset.outcome == "nothing" and not self.workings.second_look
        return bool(self.workings.candidates) and not cleared and not self.is_corrected

    @property
    def clearance(self) -> str | None:
        """How a clip with no incident came to be cleared."""
        if self.outcome != "no incident":
            return None
        if self.is_corrected:
            return "A person dismissed what the models found."
        if self.was_voted_on:
            return f"By a vote: {self.result.votes} of {self.result.candidates} candidates saw no incident."
        if self.workings.onset:
            return "By the onset stage, which read the frames' captions and named no incident. No candidate was asked."
        if not self.moments:
            return "No motion suggested a collision, and no hazard was seen."
        riskiest = max(self.moments, key=lambda moment: moment.risk)
        return f"The riskiest moment, at {riskiest.time:.1f} s, scored {riskiest.risk:.0%}: under the threshold."

    @cached_property
    def votes(self) -> list[tuple[str, int]]:
        """Each finding of the candidates with its number, the commonest first."""
        reports = (candidate.report for candidate in self.workings.candidates)
        return Counter(finding(report) if report else "no answer" for report in reports).most_common()

    @cached_property
    def doubts(self) -> list[str]:
        """Reasons to check the report. A person's verdict settles them."""
        report, captions = self.result.report, self.workings.captions
        if report is None or self.is_corrected or (self.entries and all(e.status != "new" for e in self.entries)):
            return []
        doubts = []
        reports = [candidate.report for candidate in self.workings.candidates if candidate.report]
        graver = Counter(DETECTIONS[other.detection] for other in reports if other.detection > report.detection)
        doubts += [f"{count} of {self.result.candidates} candidates said {kind}." for kind, count in graver.items()]
        if self.was_voted_on and self.result.agreement <= 0.5:
            doubts.append("Half or fewer of the candidates gave this finding.")
        if not self.was_voted_on and (event := self.event) and event.status == "new" and event.confidence < _LIKELY:
            doubts.append(f"It is only {event.confidence:.0%} likely.")
        if self.unseen and report.detection != ACCIDENT:
            doubts.append(f"{len(self.unseen)} of {len(captions)} captions failed: part is unseen.")
        if report.detection == NO_INCIDENT and any(moment.risk >= _NEAR_THING for moment in self.moments):
            doubts.append(f"A moment had a risk of {_NEAR_THING:.0%} or more.")
        if report.detection == NO_INCIDENT:
            texts = [text for other in reports for text in (other.caption_before, other.reason)]
            texts += [caption.caption for caption in captions]
            if quoted := next((text for text in texts if _tells_of_a_crash(text)), None):
                doubts.append(f"A model wrote: “{quoted}”")
        return doubts

    @cached_property
    def doubted_time(self) -> float | None:
        """Where to look in a clip that has doubts and no incident."""
        if not self.doubts or self.outcome != "no incident":
            return None
        captions, onset = self.workings.captions, self.workings.onset
        risky = sorted((one for one in self.moments if one.risk >= _NEAR_THING), key=lambda one: -one.risk)
        times = [moment.time for moment in risky] + [one.time for one in captions if _tells_of_a_crash(one.caption)]
        times += [onset.time] if onset and onset.time is not None and onset.outcome == "incident" else []
        return next(iter(times + [caption.time for caption in captions if caption.failure]), None)

    @cached_property
    def unseen(self) -> list[tuple[float, float]]:
        """On the timeline, the stretch of each caption that failed."""
        return [self._stretch_of[caption.frame] for caption in self.workings.captions if caption.failure]

    @property
    def risk_outline(self) -> str:
        """An SVG path: a bar for each moment."""
        bars = []
        for moment in self.moments:
            middle = self.place_in_time(moment.time)
            bars.append((round(middle - 0.6, 1), round(middle + 0.6, 1), moment.risk))
        return "".join(f"M{left} 100V{round(100 - 100 * risk)}H{right}V100Z" for left, right, risk in bars)

    @property
    def distinct_captions(self) -> list[FrameCaption]:
        """The first of each run of equal captions."""
        runs = groupby(self.workings.captions, lambda caption: (caption.caption, caption.objects, caption.failure))
        return [next(run) for _, run in runs]

    def place(self, frame: int) -> float:
        """On the timeline, from 0 to 100."""
        return round(100 * (frame - 1) / max(self.video.frame_count - 1, 1), 1)

    def place_in_time(self, seconds: float) -> float:
        return round(100 * seconds / self.video.duration, 1)

    @cached_property
    def _stretch_of(self) -> dict[int, tuple[float, float]]:
        """A caption stands for the frames since the one before."""
        frames = sorted({one.frame for one in self.workings.captions})
        return {last: (self.place(first), self.place(last)) for first, last in zip([1, *frames], frames, strict=False)}


def _tells_of_a_crash(text: str) -> bool:
    return _CRASH.search(_DENIAL.sub("", text)) is not None


def finding(report: Report) -> str:
    """What agreement is measured on, in plain words."""
    if report.detection == NO_INCIDENT:
        return "No incident"
    return ". ".join(
        filter(None, (f"{DETECTIONS[report.detection].capitalize()}: {title_of(report)}", outcome(report.severity)))
    )
