"""The videos of a rehearsal, and how much of the whole run each stands for."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ror_assets.files import digest
from ror_assets.preflight.planning.demand import Scale
from ror_assets.preflight.planning.selection import of_every_length
from ror_assets.video.records import Video

VIDEOS_OF_EACH_KIND = 3
TEST = "test"


@dataclass(frozen=True)
class Member:
    """A video that questions are about."""

    video_id: str
    part: str
    """Its split, or `TEST`."""
    questions: int
    video: Video | None
    """None if it cannot be read."""


class Sample:
    """A few videos of each split and of the test file, and a few of the clips to report on."""

    def __init__(self, members: Sequence[Member], clips: Sequence[Video]) -> None:
        self._all, self._all_clips = members, clips
        taken: Counter[str] = Counter()
        self.members = []
        for member in sorted(members, key=lambda member: (member.video is None, digest(member.video_id))):
            taken[member.part] += 1
            if taken[member.part] <= VIDEOS_OF_EACH_KIND:
                self.members.append(member)
        self.clips = of_every_length(clips, VIDEOS_OF_EACH_KIND)

    @property
    def training_scale(self) -> float:
        return self._question_ratio({"train"})

    def scale(self, groups: Mapping[str, str]) -> Scale:
        """`groups` is by asset. Work on questions grows with their number, and other work with the videos' length."""
        parts = {member.part for member in self._all}
        whole, few = ([one.video for one in members if one.video] for members in (self._all, self.members))
        by_length = {
            "data": _length_ratio(whole, few),
            "perception": _length_ratio([*whole, *self._all_clips], [*few, *self.clips]),
            "incidents": _length_ratio(self._all_clips, self.clips),
        }
        by_group = by_length | {"training": self.training_scale}
        answered = self._question_ratio(parts - {"train"})
        by_part = {part: self._question_ratio({part}) for part in parts}
        return Scale(
            {asset: by_group.get(group, answered) for asset, group in groups.items()},
            {
                (asset, member.video.digest): by_part[member.part]
                for asset, group in groups.items()
                for member in self.members
                if member.video and group not in ("perception", "incidents")
            },
        )

    def _question_ratio(self, parts: set[str]) -> float:
        whole, few = (sum(one.questions for one in ones if one.part in parts) for ones in (self._all, self.members))
        return whole / few if few else 1.0


def _length_ratio(whole: Iterable[Video], few: Iterable[Video]) -> float:
    seconds = sum(video.duration for video in few)
    return sum(video.duration for video in whole) / seconds if seconds else 1.0
