"""Tiny requests that show whether a server honours a field. Many accept a field and then ignore it."""

import json
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ror_assets.video.records import Frames
from ror_assets.vlm.interface import Request
from ror_assets.vlm.server.bodies import Route, body_for, with_logprobs
from ror_assets.vlm.server.completions import Completion
from ror_assets.vlm.server.connection import Connection, ServerError
from ror_assets.vlm.server.dialects import Dialect
from ror_assets.vlm.server.footage import Footage, as_images, as_video
from ror_assets.vlm.server.replies import read_reply

PROMPT = "Name one thing that a driver should watch for."

_ONE_TOKEN = Request(PROMPT, max_tokens=1)
# Hosted reasoning models refuse a limit under 16.
_SHORT = Request(PROMPT, max_tokens=16)
_ONLY_FIT = {"word": "quartz"}
_SCHEMA = {
    "type": "object",
    "properties": {"word": {"type": "string", "enum": ["quartz"]}},
    "required": ["word"],
    "additionalProperties": False,
}
# Closing the reply and opening another takes at least this many tokens, with the one-token start.
_TOKENS_OF_A_NEW_TURN = 5
_NO_FOOTAGE = Footage()


@dataclass(frozen=True)
class Prober:
    """Each `require_` method raises ServerError when the server fails the test."""

    connection: Connection
    dialect: Dialect
    route: Route

    def ask(self, request: Request = _SHORT, footage: Footage = _NO_FOOTAGE, **fields: Any) -> Completion:
        body = body_for(request, footage, self.route, self.connection.settings, self.dialect)
        return self.connection.complete(body | fields)

    def with_logprobs(self) -> Completion:
        if self.dialect.logprobs is not False:
            try:
                return self.ask(_SHORT, _NO_FOOTAGE, **with_logprobs(self.connection.settings))
            except ServerError as error:
                if "logprob" not in error.problem:
                    raise
        return self.ask()

    def continues(self) -> bool | None:
        """None if the server counts no tokens."""
        without, started = self._size(), self._size(start="A")
        return started - without < _TOKENS_OF_A_NEW_TURN and started > without if without else None

    def require_schema(self) -> None:
        request = Request(PROMPT, max_tokens=48, schema=json.dumps(_SCHEMA))
        text = read_reply(self.ask(request), request, self.connection.settings, self.dialect).text
        # A small model may spend its tokens on white space, so a true beginning is enough.
        written = "".join(text.split())
        if not (written and json.dumps(_ONLY_FIT, separators=(",", ":")).startswith(written)):
            raise ServerError(
                f"{self.connection.label} ignores JSON schemas.",
                "Set `server.json_schema: false`; closed fields are then asked as choices.",
            )

    def require_images(self) -> None:
        images = as_images(_grey_frames(1))
        times = replace(images, parts=images.parts[:1])
        blind = self._size(times)
        if blind and self._size(images) <= blind:
            raise ServerError(
                f"{self.connection.label} drops images: a frame adds nothing to the prompt.",
                "Serve a vision model for this role.",
            )

    def require_frame_times(self) -> None:
        """Send the same frames twice, and once tell the server to keep only two of them."""
        every, two = as_video(_grey_frames(8), 8, 8.0), as_video(_grey_frames(2), 2, 2.0)
        whole = self._size(every)
        if whole and self._size(replace(every, fields=two.fields)) >= whole:
            raise ServerError(
                f"{self.connection.label} ignores `media_io_kwargs`, so it would drop frames and misplace the rest.",
                "Start vLLM with --trust-request-mm-kwargs, or set `server.frames_as: images`.",
            )

    def require_difference_from(self, base: Route) -> bool:
        """Whether the adapter is proved to act. Without logprobs, equal texts prove nothing either way."""
        adapted, plain = self.with_logprobs(), replace(self, route=base).with_logprobs()
        if (adapted.content, adapted.thinking) != (plain.content, plain.thinking):
            return True
        if not (adapted.has_logprobs and plain.has_logprobs):
            return False
        if all(math.isclose(*pair, abs_tol=1e-6) for pair in zip(_logprobs(adapted), _logprobs(plain), strict=False)):
            raise ServerError(
                f"{self.connection.label} ignores the adapter: its probabilities equal the base model's.",
                "Look in its log for skipped LoRA modules, or remove `server` from this model to run it in process.",
            )
        return True

    def _size(self, footage: Footage = _NO_FOOTAGE, start: str = "") -> int:
        request = _ONE_TOKEN if self.dialect.thinking_switch else _SHORT
        return self.ask(replace(request, start=start), footage).prompt_tokens or 0


def _grey_frames(count: int) -> Frames:
    return Frames(np.full((count, 128, 128, 3), 128, np.uint8), tuple(map(float, range(count))), tuple(range(count)))


def _logprobs(completion: Completion) -> list[float]:
    return [entry.logprob or 0.0 for token in completion.tokens or () for entry in token.top_logprobs or ()]
