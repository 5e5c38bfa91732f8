"""One open connection to a model, with what has been learnt about its server."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ror_assets.project.settings.server import ServerSettings
from ror_assets.templating import render
from ror_assets.vlm.interface import Choice, ChoiceCounts, Probabilities, Reply, Request, Sampling
from ror_assets.vlm.loops import without_loop
from ror_assets.vlm.sampling import as_advised
from ror_assets.vlm.server import choices, fidelity
from ror_assets.vlm.server.adapters import adapter_route, base_route
from ror_assets.vlm.server.bodies import THINKING_BUDGET, body_for, is_cut_at_budget, opening, with_logprobs
from ror_assets.vlm.server.completions import Completion
from ror_assets.vlm.server.connection import Connection, RequestFailed, ServerError
from ror_assets.vlm.server.cutting import CutGuard
from ror_assets.vlm.server.dialects import Dialect, dialect_for
from ror_assets.vlm.server.footage import Footage
from ror_assets.vlm.server.probes import NO_THINKING_WITH_SCHEMA, Prober
from ror_assets.vlm.server.replies import read_reply
from ror_assets.vlm.texts import is_blank, is_garbled

MOST_FAILURES_IN_A_ROW = 20
_MOST_NOTICES = 12
# What a model that cannot stop thinking is allowed when it is asked to conclude.
_LAST_THOUGHTS = 256


class Session:
    def __init__(
        self, connection: Connection, model: str, adapter: Path | None, sampling: Sampling, counts: ChoiceCounts
    ) -> None:
        self.connection = connection
        self.settings: ServerSettings = connection.settings
        self.dialect = dialect_for(self.settings)
        self._model, self._adapter, self._sampling, self._counts = model, adapter, sampling, counts
        self._lock = threading.Lock()
        self._done: set[Callable[..., None]] = set()
        self._failures = 0
        base = base_route(connection, model)
        self.route = adapter_route(connection, model, adapter) if adapter else base
        self._prober = Prober(connection, self.dialect, self.route)
        self._cut_guard = CutGuard(self._prober)
        if adapter and not self._prober.require_difference_from(base):
            self._say("gives no logprobs, so there is no proof that it applies the adapter.")

    def prepare(self, request: Request) -> None:
        """Run the probes that this request depends on, unless they have run."""
        if request.thinking and opening(request, self.settings, self.dialect):
            self._once(self._learn_think_block)
        if request.schema and self.dialect.json_schema:
            self._once(self._prober.require_schema)
            if self._thinks(request) and self.dialect.thinking_switch:
                self._once(self._check_thinking_with_schema)

    def prepare_frames(self, as_video: bool) -> None:
        self._once(self._prober.require_frame_times if as_video else self._prober.require_images)
        if self._adapter:
            self._once(self._check_vision_weights)
            if as_video:
                self._once(self._check_video_prompt)

    def generate(self, request: Request, footage: Footage) -> Reply:
        if request.start and not self.dialect.continues:
            self._say("cannot continue a reply, so the prompt asks the model to begin with the given words.")
        if request.schema and not self.dialect.json_schema:
            self._say("is not held to JSON schemas, so replies may not fit them.")
        try:
            reply = self._answered(self._decoded(request), footage)
            # A model may have nothing to add to a start. Whether the server still speaks tells that from a breakdown.
            if request.start and is_blank(reply) and not self._prober.speaks():
                raise self._breakdown()
        except RequestFailed as failure:
            self._count(failure)
            return Reply("", finish="error")
        self._count(self._breakdown() if is_garbled(reply, request) else None)
        return reply

    def choose(self, choice: Choice, footage: Footage) -> Probabilities:
        """A failed request raises: None would be stored as the model's own unreadable reply."""
        if choice.start and not self.dialect.continues:
            self._say("cannot continue a reply, so a choice's opening words and options go into the prompt.")
        request = self._decoded(choices.request_for(choice, self.dialect))
        completion, reply = self._ask(request, footage, logprobs=self.dialect.logprobs is not False)
        probabilities = None if reply.finish == "refused" else self._weigh(completion, reply, choice)
        broken = probabilities is None and is_garbled(reply, replace(request, start=""))
        with self._lock:
            self._counts.prompt_tokens += reply.prompt_tokens
            self._counts.reply_tokens += reply.reply_tokens
            self._counts.failed += broken
        self._count(self._breakdown() if broken else None)
        return probabilities

    def _weigh(self, completion: Completion, reply: Reply, choice: Choice) -> Probabilities:
        if "!!!!" in reply.text:
            return None
        if completion.tokens and completion.has_logprobs:
            return choices.from_logprobs(completion.tokens, reply, choice) or choices.from_words(reply, choice)
        if reply.text:
            self._do_without_logprobs()
        return choices.from_words(reply, choice)

    def _thinks(self, request: Request) -> bool:
        return self.settings.thinking == "always" or (request.thinking and self.settings.thinking == "optional")

    def _decoded(self, request: Request) -> Request:
        if self.settings.decoding == "greedy" or not self._thinks(request) or request.temperature > 0:
            return request
        return as_advised(request, self._sampling, None if request.thinking else self.settings.thinking_tokens)

    def _answered(self, request: Request, footage: Footage) -> Reply:
        """If the thinking met its bound or a loop, it is shown to the model again with a demand for the answer."""
        cut = is_cut_at_budget(request, self._current_dialect())
        _, first = self._ask(request, footage)
        unfinished = first.finish == "length" and first.thinking and (cut or not first.text)
        if not (request.thinking_budget and unfinished) or is_garbled(first, request):
            return first
        notes = without_loop(first.thinking)
        still_thinks = self.settings.thinking == "always" and self._current_dialect().bounds_thinking
        conclusion = replace(
            request,
            prompt=render("vlm/prompts/conclude.jinja", prompt=request.prompt, notes=notes),
            max_tokens=max(1, request.max_tokens - (request.thinking_budget if request.thinking else 0)),
            thinking=False,
            start="" if request.thinking else request.start,
            thinking_budget=_LAST_THOUGHTS if still_thinks else None,
        )
        _, second = self._ask(conclusion, footage)
        if is_garbled(second, conclusion):
            return second
        prompt_tokens, reply_tokens = (
            first.prompt_tokens + second.prompt_tokens,
            first.reply_tokens + second.reply_tokens,
        )
        return Reply(second.text, notes, second.finish, prompt_tokens, reply_tokens)

    def _ask(self, request: Request, footage: Footage, logprobs: bool = False) -> tuple[Completion, Reply]:
        settings, dialect = self.settings, self._current_dialect()
        body = body_for(request, footage, self.route, settings, dialect)
        completion = self.connection.complete(body | with_logprobs(settings) if logprobs else body)
        self._cut_guard.require_whole(body, completion)
        reply = read_reply(completion, request, settings, dialect)
        if reply.thinking and not request.thinking and settings.thinking != "always":
            self._say("spent tokens on thinking unasked. Set `server.kind`, or `server.thinking: always`.")
        return completion, reply

    def _current_dialect(self) -> Dialect:
        return (
            replace(self.dialect, bounds_thinking=False) if THINKING_BUDGET in self.connection.refused else self.dialect
        )

    def _once(self, probe: Callable[[], None]) -> None:
        if probe not in self._done:
            probe()
            self._done.add(probe)

    def _learn_think_block(self) -> None:
        self.dialect = replace(self.dialect, think_block=self._prober.think_block())
        if self.dialect.think_block and self.settings.thinking == "never":
            self.settings = self.settings.model_copy(update={"thinking": "optional"})
            self._say("has a model with a thinking mode, which is used. Set `server.thinking: optional` to say so.")

    def _check_thinking_with_schema(self) -> None:
        if not self._prober.thinks_with_schema():
            self._say(" ".join(NO_THINKING_WITH_SCHEMA))

    def _check_vision_weights(self) -> None:
        if self._adapter and not fidelity.require_vision_weights(self._prober, self._model, self._adapter):
            self._say("may ignore the adapter's vision weights: vLLM needs --enable-tower-connector-lora.")

    def _check_video_prompt(self) -> None:
        if mismatch := fidelity.video_prompt_mismatch(self._prober, self._adapter):
            self.connection.notice(str(mismatch))

    def _do_without_logprobs(self) -> None:
        if self.settings.logprobs:
            raise ServerError(
                f"{self.connection.label} gives no logprobs, and `server.logprobs` demands them.",
                "Use a server that has them, or remove the setting.",
            )
        self._say("gives no logprobs, so choices are read from the reply's words, and each probability is 0 or 1.")

    def _breakdown(self) -> RequestFailed:
        return RequestFailed(
            f"{self.connection.label} sent a reply with no words in it.",
            "Restart it and read its log: a run of ! means that its numbers overflow, as they can in fp16. If the "
            "model thinks in private, set `server.thinking: always` or allow it more tokens.",
        )

    def _count(self, failure: RequestFailed | None) -> None:
        with self._lock:
            self._failures = self._failures + 1 if failure else 0
            hopeless = self._failures >= MOST_FAILURES_IN_A_ROW
        if failure and hopeless:
            raise ServerError(f"{MOST_FAILURES_IN_A_ROW} requests in a row failed. {failure.problem}", failure.fix)
        if failure and len(self.connection.noticed) < _MOST_NOTICES:
            self.connection.notice(f"A request failed, and the next run will ask it again. {failure}")

    def _say(self, weakness: str) -> None:
        self.connection.notice(f"{self.connection.label} {weakness}")
