"""A model whose replies the test writes, and small records to ask it about."""

from pathlib import Path

from ror_assets.dataset.items import Item
from ror_assets.files import digest
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.video.records import Clip, Video
from ror_assets.vlm.interface import Abilities, Reply


class ScriptedModel:
    """`reply(clip, request)` gives text or a Reply; `pick(clip, choice)` gives probabilities or None."""

    def __init__(self, reply=None, pick=None, abilities=None, identity="scripted"):
        self.reply, self.pick = reply, pick
        self.abilities = abilities or Abilities()
        self.identity = identity
        self.batches = []

    @property
    def requests(self):
        return [request for batch in self.batches for request in batch.requests]

    def generate(self, batches):
        for batch in batches:
            self.batches.append(batch)
            replies = [self.reply(batch.clip, request) for request in batch.requests]
            yield [Reply(reply) if isinstance(reply, str) else reply for reply in replies]

    def choose(self, batches):
        for batch in batches:
            self.batches.append(batch)
            yield [self.pick(batch.clip, choice) for choice in batch.requests]

    def close(self):
        pass


def make_clip(video_id="a.mp4", duration=10.0):
    """A clip with no file behind it."""
    video = Video(video_id, Path(video_id), digest(video_id), duration, round(duration * 30), 640, 360)
    return Clip(video, FrameSettings())


def make_item(task="bcq", stem="Does a car stop?", answer="Yes", video_id="a.mp4", options=(), **fields):
    values = {
        "item_id": digest(video_id, task, stem, options)[:16],
        "question": stem,
        "canonical_stem": stem,
        "canonical_options": tuple(options),
        "training_answer": answer,
        "canonical_answer": answer,
    }
    return Item(video_id=video_id, task=task, stem=stem, options=tuple(options), answer=answer, **(values | fields))
