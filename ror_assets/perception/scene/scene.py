"""What is known now of one shot of one camera. Rules read it."""

from collections import deque
from functools import cached_property

from ror_assets.perception.journal import Journal
from ror_assets.perception.networks.eyes import Eyes
from ror_assets.perception.pictures import WHOLE, Image, Vectors, cropped
from ror_assets.perception.records import Box, Camera, Detection, Frame, Manoeuvre, Occurrence, Track
from ror_assets.perception.scene import buffer
from ror_assets.perception.scene.buffer import Buffer
from ror_assets.perception.scene.impacts import Impacts
from ror_assets.perception.scene.learning import Learner
from ror_assets.perception.scene.memory import Memory, ViewMemory
from ror_assets.perception.scene.points import Step
from ror_assets.perception.scene.ride import Move, Ride, joined
from ror_assets.perception.scene.road_ahead import RoadAhead
from ror_assets.perception.scene.tracker import Tracker
from ror_assets.perception.scene.trails import Trails

_RIDE_CONTEXT = 80
"""The moves from which a dashcam's ride is worked out."""
_RIDE_SETTLES = 1.0


class Scene:
    """Tracks and the memory are a fixed camera's. The ride and the road ahead are a dashcam's."""

    def __init__(
        self, camera: Camera, first: Step, eyes: Eyes, memory: Memory, journal: Journal, detect_every: float
    ) -> None:
        self.camera, self.eyes, self.journal = camera, eyes, journal
        self.start = self.time = self.settled = first.time
        """`settled` is the time up to which `manoeuvres` are known."""
        self.aspect = first.image.shape[1] / first.image.shape[0]
        self.ending = False
        """Nothing more of this shot will come."""
        self.is_in_a_car = False
        """Beyond doubt."""
        self.glimpse: Vectors | None = None
        """The image-text model's latest vector of the whole picture."""
        self.trails, self.tracker, self.buffer = Trails(), Tracker(), Buffer()
        self.impacts = Impacts(self.trails)
        self.manoeuvres: list[Manoeuvre] = []
        self.raised: list[Occurrence] = []
        """With `manoeuvres`, those of the last half minute."""
        self.road_users: list[Track] = []
        """A dashcam's tracks that have ended since the rules last read the scene."""
        self.road_ahead = RoadAhead(detect_every)
        self._moves: deque[Move] = deque(maxlen=_RIDE_CONTEXT)
        self._learner = Learner(memory if camera == "fixed" else Memory(), first)

    @property
    def memory(self) -> ViewMemory:
        return self._learner.view

    @property
    def view_since(self) -> float:
        """When the camera was last turned."""
        return self._learner.since

    @cached_property
    def ride(self) -> Ride:
        return Ride(self._moves)

    def picture(self, time: float, box: Box = WHOLE) -> Image:
        return cropped(self.buffer.image(time), box)

    def detect(self, time: float, box: Box, size: int) -> list[Detection]:
        """The road users in a box, placed in the whole picture."""
        return self.eyes.detect_in(self.buffer.image(time), size, box)

    def embed(self, time: float, box: Box, size: int) -> Vectors:
        return self.eyes.embed_in(self.buffer.image(time), size, box)

    def add(self, step: Step, move: Move, image: Image) -> None:
        self.time = step.time
        self.trails.add(step)
        self.buffer.add(Frame(step.time, image))
        self._moves.append(move)
        if self.camera == "fixed":
            self.tracker.update(step)

    def settle(self) -> None:
        """Work out what the rules will read."""
        self.__dict__.pop("ride", None)
        self.raised = [one for one in self.raised if self.time - one.end < buffer.SECONDS]
        until = self.time if self.ending else self.time - _RIDE_SETTLES
        if self.camera == "fixed":
            self._learner.learn(self.trails.steps[-1], self.tracker.recent)
        else:
            new = list(self.ride.manoeuvres(self.settled, until)) if until > self.settled else []
            self.manoeuvres = [one for one in joined(self.manoeuvres + new) if self.time - one.end < buffer.SECONDS]
            self.road_users = self.road_ahead.update(self)
            self.journal.note(*new, *self.road_users)
        self.settled = max(self.settled, until)
        self.impacts.update(self.ending)
