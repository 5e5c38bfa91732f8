"""Tiny requests that show whether a server honours a field. Many accept a field and then ignore it."""

import json
import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from ror_assets.video.records import Frames
from ror_assets.vlm.interface import END_THINK, Request
from ror_assets.vlm.server.bodies import Route, body_for, with_logprobs
from ror_assets.vlm.server.completions import Completion
from ror_assets.vlm.server.connection import Connection, RequestFailed, ServerError
from ror_assets.vlm.server.dialects import Dialect, ThinkBlock
from ror_assets.vlm.server.footage import Footage, as_images, as_video
from ror_assets.vlm.server.replies import read_reply
from ror_assets.vlm.texts import is_blank, is_garbled

PROMPT = "Name one thing that a driver should watch for."
NO_THINKING_WITH_SCHEMA = (
    "holds the very first token to a JSON schema, so the model does not think.",
    "Start it with a --reasoning-parser, such as qwen3 or glm45.",
)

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
_VIDEO_START, _VIDEO_TOKEN = "<|vision_start|>", "<|video_pad|>"


class _Tokenised(BaseModel):
    token_strs: list[str]


@dataclass(frozen=True)
class Prober:
    """Each `require_` method raises ServerError when the server fails the test."""

    connection: Connection
    dialect: Dialect
    route: Route

    def ask(self, request: Request = _SHORT, footage: Footage = _NO_FOOTAGE, **fields: Any) -> Completion:
        body = body_for(request, footage, self.route, self.connection.settings, self.dialect)
        return self.connection.complete(body | fields)

    def with_logprobs(self, footage: Footage = _NO_FOOTAGE) -> Completion:
        fields = {} if self.dialect.logprobs is False else with_logprobs(self.connection.settings)
        return self.ask(_SHORT, footage, **fields)

    def speaks(self) -> bool:
        return not is_garbled(read_reply(self.ask(), _SHORT, self.connection.settings, self.dialect), _SHORT)

    def think_block(self) -> ThinkBlock:
        """A template that writes an empty block before a start gives the same prompt if the start has one."""
        bare = self._size(start="A")
        try:
            closed = self.ask(replace(_ONE_TOKEN, thinking=True, start=f"{END_THINK}A")).prompt_tokens
        except RequestFailed as failure:
            return "apart" if "final message" in failure.problem else None
        if bare and bare == closed:
            return "inline"
        if not self.dialect.thinking_switch:
            return None
        switched = self.ask(_ONE_TOKEN, chat_template_kwargs={"enable_thinking": True}).prompt_tokens or 0
        return "apart" if switched != self._size() else None

    def thinks_with_schema(self) -> bool:
        completion = self.ask(Request(PROMPT, max_tokens=16, thinking=True, schema=json.dumps(_SCHEMA)))
        return bool(completion.thinking) or not (completion.content or "").lstrip().startswith("{")

    def wraps_video(self) -> bool | None:
        """Whether Qwen's markers stand around the whole video as well as each frame. None for another model."""
        video = as_video(grey_frames(4), 4, 4.0)
        messages = [{"role": "user", "content": [*video.parts, {"type": "text", "text": PROMPT}]}]
        body = {"model": self.route.model, "messages": messages, "return_token_strs": True, **video.fields}
        try:
            sent = self.connection.send(f"{self.connection.root}/tokenize", body)
            tokens = _Tokenised.model_validate_json(sent).token_strs
        except (ServerError, ValidationError):
            return None
        after_starts = [after for token, after in pairwise(tokens) if token == _VIDEO_START]
        return any(after != _VIDEO_TOKEN for after in after_starts) if len(after_starts) > 1 else None

    def continues(self) -> bool | None:
        """None if the server counts no tokens."""
        without, started = self._size(), self._size(start="A")
        return started - without < _TOKENS_OF_A_NEW_TURN and started > without if without else None

    def require_schema(self) -> None:
        request = Request(PROMPT, max_tokens=48, schema=json.dumps(_SCHEMA))
        reply = read_reply(self.ask(request), request, self.connection.settings, self.dialect)
        if is_garbled(reply, replace(request, start="{")) or is_blank(reply):
            raise ServerError(f"{self.connection.label} sends replies with no words in them.", "Restart it.")
        # A small model may spend its tokens on white space, so a true beginning is enough.
        written = "".join(reply.text.split())
        if not (written and json.dumps(_ONLY_FIT, separators=(",", ":")).startswith(written)):
            raise ServerError(
                f"{self.connection.label} ignores JSON schemas.",
                "Set `server.json_schema: false`; closed fields are then asked as choices.",
            )

    def require_images(self) -> None:
        images = as_images(grey_frames(1))
        times = replace(images, parts=images.parts[:1])
        blind = self._size(times)
        if blind and self._size(images) <= blind:
            raise ServerError(
                f"{self.connection.label} drops images: a frame adds nothing to the prompt.",
                "Serve a vision model for this role.",
            )

    def require_frame_times(self) -> None:
        """Send the same frames twice, and once tell the server to keep only two of them."""
        every, two = as_video(grey_frames(8), 8, 8.0), as_video(grey_frames(2), 2, 2.0)
        whole = self._size(every)
        if whole and self._size(replace(every, fields=two.fields)) >= whole:
            raise ServerError(
                f"{self.connection.label} ignores `media_io_kwargs`, so it would drop frames and misplace the rest.",
                "Use vLLM 0.35 with --trust-request-mm-kwargs, or set `server.frames_as: images`.",
            )

    def require_difference_from(self, base: Route) -> bool:
        """Whether the adapter is proved to act."""
        differs = self.differs_from(replace(self, route=base))
        if differs is False:
            raise ServerError(
                f"{self.connection.label} ignores the adapter: its probabilities equal the base model's.",
                "Look in its log for skipped LoRA modules, or remove `server` from this model to run it in process.",
            )
        return bool(differs)

    def differs_from(self, other: "Prober", footage: Footage = _NO_FOOTAGE) -> bool | None:
        """None for equal texts without logprobs, which prove nothing either way."""
        ours, theirs = self.with_logprobs(footage), other.with_logprobs(footage)
        if (ours.content, ours.thinking) != (theirs.content, theirs.thinking):
            return True
        if not (ours.has_logprobs and theirs.has_logprobs):
            return None
        pairs = zip(_logprobs(ours), _logprobs(theirs), strict=False)
        return not all(math.isclose(*pair, abs_tol=1e-6) for pair in pairs)

    def _size(self, footage: Footage = _NO_FOOTAGE, start: str = "") -> int:
        request = _ONE_TOKEN if self.dialect.thinking_switch else _SHORT
        return self.ask(replace(request, start=start), footage).prompt_tokens or 0


def grey_frames(count: int) -> Frames:
    return Frames(np.full((count, 128, 128, 3), 128, np.uint8), tuple(map(float, range(count))), tuple(range(count)))


def _logprobs(completion: Completion) -> list[float]:
    return [entry.logprob or 0.0 for token in completion.tokens or () for entry in token.top_logprobs or ()]
