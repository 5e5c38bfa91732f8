"""One open connection to a model, with what has been learnt about its server."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ror_assets.progress import notice
from ror_assets.project.settings.server import ServerSettings
from ror_assets.vlm.interface import Choice, Probabilities, Reply, Request
from ror_assets.vlm.server import choices
from ror_assets.vlm.server.adapters import adapter_route, base_route
from ror_assets.vlm.server.bodies import body_for, with_logprobs
from ror_assets.vlm.server.completions import Completion
from ror_assets.vlm.server.connection import Connection, RequestFailed, ServerError
from ror_assets.vlm.server.dialects import dialect_for
from ror_assets.vlm.server.footage import Footage
from ror_assets.vlm.server.probes import Prober
from ror_assets.vlm.server.replies import read_reply

MOST_FAILURES_IN_A_ROW = 20
_MOST_NOTICES = 12


class Session:
    def __init__(self, connection: Connection, model: str, adapter: Path | None) -> None:
        self.connection = connection
        self.settings: ServerSettings = connection.settings
        self.dialect = dialect_for(self.settings)
        self._lock = threading.Lock()
        self._said: set[str] = set()
        self._passed: set[Callable[[Prober], None]] = set()
        self._failures = 0
        self._asks_logprobs = self.dialect.logprobs is not False
        base = base_route(connection, model)
        self.route = adapter_route(connection, model, adapter) if adapter else base
        self._prober = Prober(connection, self.dialect, self.route)
        if adapter and not self._prober.require_difference_from(base):
            self._say("gives no logprobs, so there is no proof that it applies the adapter.")

    def require(self, test: Callable[[Prober], None]) -> None:
        """Run a probe before the first request that depends on it."""
        if test not in self._passed:
            test(self._prober)
            self._passed.add(test)

    def generate(self, request: Request, footage: Footage) -> Reply:
        if request.start and not self.dialect.continues:
            self._say("cannot continue a reply, so the prompt asks the model to begin with the given words.")
        if request.schema and not self.dialect.json_schema:
            self._say("is not held to JSON schemas, so replies may not fit them.")
        try:
            completion = self.connection.complete(self._body(request, footage))
        except RequestFailed as failure:
            self._count(failure)
            return Reply("", finish="error")
        self._count(None)
        return self._read(completion, request)

    def choose(self, choice: Choice, footage: Footage) -> Probabilities:
        """A failed request raises: None would be stored as the model's own unreadable reply."""
        if choice.start and not self.dialect.continues:
            self._say("cannot continue a reply, so a choice's opening words and options go into the prompt.")
        request = choices.request_for(choice, self.dialect)
        completion = self._with_logprobs(self._body(request, footage))
        reply = self._read(completion, request)
        if reply.finish == "refused":
            return None
        if completion.tokens and completion.has_logprobs:
            return choices.from_logprobs(completion.tokens, reply, choice) or choices.from_words(reply, choice)
        if reply.text:
            self._do_without_logprobs()
        return choices.from_words(reply, choice)

    def _body(self, request: Request, footage: Footage) -> dict[str, Any]:
        return body_for(request, footage, self.route, self.settings, self.dialect)

    def _read(self, completion: Completion, request: Request) -> Reply:
        reply = read_reply(completion, request, self.settings, self.dialect)
        if reply.thinking and not request.thinking and self.settings.thinking != "always":
            self._say("spent tokens on thinking unasked. Set `server.kind`, or `server.thinking: always`.")
        return reply

    def _with_logprobs(self, body: dict[str, Any]) -> Completion:
        if self._asks_logprobs:
            try:
                return self.connection.complete(body | with_logprobs(self.settings))
            except ServerError as error:
                if "logprob" not in error.problem:
                    raise
                self._asks_logprobs = False
        return self.connection.complete(body)

    def _do_without_logprobs(self) -> None:
        if self.settings.logprobs:
            raise ServerError(
                f"{self.connection.label} gives no logprobs, and `server.logprobs` demands them.",
                "Use a server that has them, or remove the setting.",
            )
        self._say("gives no logprobs, so choices are read from the reply's words, and each probability is 0 or 1.")

    def _count(self, failure: RequestFailed | None) -> None:
        with self._lock:
            self._failures = self._failures + 1 if failure else 0
            hopeless = self._failures >= MOST_FAILURES_IN_A_ROW
        if failure and hopeless:
            raise ServerError(f"{MOST_FAILURES_IN_A_ROW} requests in a row failed. {failure.problem}", failure.fix)
        if failure and len(self._said) < _MOST_NOTICES:
            self._once(f"A request failed, and the next run will ask it again. {failure}")

    def _say(self, weakness: str) -> None:
        self._once(f"{self.connection.label} {weakness}")

    def _once(self, message: str) -> None:
        with self._lock:
            if message not in self._said:
                self._said.add(message)
                notice(message)
