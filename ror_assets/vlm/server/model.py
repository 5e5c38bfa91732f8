"""A model on an OpenAI-compatible server."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from ror_assets.files import digest, folder_digest
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.video.records import Clip
from ror_assets.video.store import FrameStore
from ror_assets.vlm.interface import Abilities, Batch, Choice, ChoiceCounts, Probabilities, Prompt, Reply, Request
from ror_assets.vlm.sampling import advised_sampling
from ror_assets.vlm.server.adapters import adapter_name
from ror_assets.vlm.server.connection import Connection
from ror_assets.vlm.server.dialects import dialect_for
from ror_assets.vlm.server.dispatch import Group, Result, dispatch
from ror_assets.vlm.server.footage import Footage, as_images, as_video_for, is_shortened
from ror_assets.vlm.server.session import Session
from ror_assets.vlm.server.weights import require_same_weights

# Raise it when a change in this package alters what is sent or how a reply is read.
_VERSION = 1
_BOXING = re.compile(r"glm-?[\d.]+v", re.IGNORECASE)


class ServerModel:
    """Its identity and abilities come from the settings alone, so stored replies need neither server nor key."""

    def __init__(self, settings: ModelSettings, stores: Stores, adapter: Path | None = None) -> None:
        if settings.server is None:
            raise ValueError(f"{settings.name} has no server")
        self.settings, self.server, self.stores, self.adapter = settings, settings.server, stores, adapter
        self._dialect = dialect_for(self.server)
        self.choice_counts = ChoiceCounts()
        self._connection: Connection | None = None
        self._session: Session | None = None
        self._is_checked = False
        self._last_clip: tuple[str, Footage] | None = None

    @cached_property
    def identity(self) -> str:
        adapter = self.adapter and adapter_name(self.adapter)
        prompts = folder_digest(Path(__file__).with_name("prompts"))
        # A server shows the frames in its own way.
        settings = {name: value for name, value in self.settings.output_settings().items() if name != "frames_as"}
        return digest("server", _VERSION, settings, adapter, prompts)

    @property
    def abilities(self) -> Abilities:
        return Abilities(
            thinking=self.server.thinking != "never",
            start=self._dialect.continues,
            schema=self._dialect.json_schema,
            clips_at_once=self.server.concurrency,
            sampling=advised_sampling(self.settings),
        )

    def reading(self, request: Request | Choice, clip: Clip | None = None) -> int:
        boxed = isinstance(request, Choice) and _BOXING.search(self.settings.name)
        return 2 if boxed or (self._dialect.video and is_shortened(self.settings.name, clip)) else 1

    def generate(self, batches: Iterable[Batch[Request]]) -> Iterator[list[Reply]]:
        self._check_weights()
        return dispatch((self._group(batch, Session.generate) for batch in batches), self.server.concurrency)

    def choose(self, batches: Iterable[Batch[Choice]]) -> Iterator[list[Probabilities]]:
        self._check_weights()
        return dispatch((self._group(batch, Session.choose) for batch in batches), self.server.concurrency)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = self._session = self._last_clip = None

    def _check_weights(self) -> None:
        """Also where the store has every reply, as those are the ones that would be stale."""
        self._is_checked = self._is_checked or require_same_weights(self.settings, self.stores)

    def _open(self) -> Session:
        self._connection = self._connection or Connection(self.server)
        name = self.server.served_name or self.settings.name
        self._session = self._session or Session(
            self._connection, name, self.adapter, self.abilities.sampling, self.choice_counts
        )
        return self._session

    def _group(self, batch: Batch[Prompt], ask: Callable[[Session, Prompt, Footage], Result]) -> Group[Result]:
        if not batch.requests:
            return Group((), first_alone=False)
        session = self._open()
        for request in batch.requests:
            if isinstance(request, Request):
                session.prepare(request)
        clip, footage, unseen = batch.clip, Footage(), False
        if clip and clip.shows_frames:
            if self._last_clip is None or self._last_clip[0] != clip.frames_key:
                self._last_clip, unseen = (clip.frames_key, self._footage(clip, session)), True
            footage = self._last_clip[1]
        footage = replace(footage, facts=clip.facts if clip else "", system=self.settings.system)
        return Group(tuple(partial(ask, session, request, footage) for request in batch.requests), unseen)

    def _footage(self, clip: Clip, session: Session) -> Footage:
        frames = FrameStore(self.stores).load(clip)
        # Video processors take frames in pairs, and refuse a single one.
        video = self._dialect.video and len(frames.times) > 1
        session.prepare_frames(as_video=video)
        return as_video_for(self.settings.name, clip, frames) if video else as_images(frames)
