"""What an adapter is taught: one clip and all its targets."""

from dataclasses import dataclass

from ror_assets.video.records import Clip


@dataclass(frozen=True)
class Target:
    prompt: str
    """The same text that `Request.prompt` holds when the adapter answers."""
    answer: str
    thinking: str | None = None
    """The think block before the answer. With one, the prompt is built as for `Request(thinking=True)`."""


@dataclass(frozen=True)
class Lesson:
    clip: Clip | None
    targets: tuple[Target, ...]
