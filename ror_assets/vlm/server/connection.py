"""Requests to one server: the key, the retries, and which failures end a run."""

import os
import textwrap
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import openai
from pydantic import ValidationError
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_incrementing

from ror_assets.errors import RorError
from ror_assets.progress import notice
from ror_assets.project.settings.server import ServerSettings
from ror_assets.vlm.server.completions import Completion, ModelList, ServedModel
from ror_assets.vlm.server.refusals import refused_fields

_CONNECT_SECONDS = 10
_PROBE_SECONDS = 120
_EMPTY_PAUSE_SECONDS = 0.25
# Most limits are by the minute, and the client's own retries are over in a few seconds.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 15, 60
_UNTRUSTED = "--trust-request-mm-kwargs"
_REFUSALS = ("content_filter", "content_policy_violation")


class ServerError(RorError):
    """No request can succeed until the user acts."""

    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(problem, fix)
        self.problem, self.fix = problem, fix

    def __str__(self) -> str:
        return f"{self.problem} {self.fix}"


class RequestFailed(ServerError):
    """One request failed. The next may not."""


class _FieldsRefused(RequestFailed):
    def __init__(self, problem: str, fields: tuple[str, ...]) -> None:
        super().__init__(problem, "Requests go on without.")
        self.fields = fields


class _Empty(RequestFailed):
    pass


class _RateLimited(ServerError):
    """The server does not say for how long."""


def impatient(settings: ServerSettings, retries: int, waits: bool = True) -> ServerSettings:
    """For probes, whose failure is itself an answer."""
    most = {"retries": retries, "timeout": _PROBE_SECONDS, "rate_limit_wait": _PROBE_SECONDS * waits}
    return settings.model_copy(update={name: min(getattr(settings, name), limit) for name, limit in most.items()})


class Connection:
    def __init__(self, settings: ServerSettings, quiet: bool = False) -> None:
        self.settings, self._quiet = settings, quiet
        self.root = settings.url.removesuffix("/v1")
        self.label = f"The server at {settings.url}"
        self.refused: set[str] = set()
        """Fields that the server has refused, and that are left out from then on."""
        self.noticed: set[str] = set()
        self._lock = threading.Lock()
        self._key = _read_key(settings)
        self._client = openai.OpenAI(
            base_url=settings.url,
            api_key="unused",
            max_retries=settings.retries,
            timeout=openai.Timeout(settings.timeout, connect=min(settings.timeout, _CONNECT_SECONDS)),
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                # A proxy only tunnels https, but it would read the key and the frames of a plain request.
                trust_env=settings.url.startswith("https:"),
                event_hooks={"request": [self._set_headers]},
            ),
        )

    def complete(self, body: Mapping[str, Any]) -> Completion:
        """The client itself tries again after a time-out, a lost connection or a status that names a passing fault."""
        patience, tries = self.settings.rate_limit_wait, stop_after_attempt(self.settings.retries + 1)
        common: dict[str, Any] = {"sleep": time.sleep, "reraise": True}
        on_rate_limit = Retrying(
            retry=retry_if_exception_type(_RateLimited),
            wait=self._rate_limit_pause,
            stop=lambda state: state.idle_for >= patience,
            **common,
        )
        pauses = wait_incrementing(_EMPTY_PAUSE_SECONDS, _EMPTY_PAUSE_SECONDS)
        on_empty = Retrying(retry=retry_if_exception_type(_Empty), wait=pauses, stop=tries, **common)
        return on_rate_limit(on_empty, self._complete, body)

    def notice(self, message: str) -> None:
        """Say it once, however many requests meet the same thing."""
        with self._lock:
            if message not in self.noticed and not self._quiet:
                self.noticed.add(message)
                notice(message)

    def _rate_limit_pause(self, state: RetryCallState) -> float:
        if (left := self.settings.rate_limit_wait - state.idle_for) > 0:
            self.notice(f"{self.label} limits the rate of requests, so they wait. Lower `server.concurrency`.")
        return min(left, max(state.idle_for, _FIRST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)

    def _complete(self, body: Mapping[str, Any]) -> Completion:
        try:
            sent = self.send("/chat/completions", {name: one for name, one in body.items() if name not in self.refused})
        except _FieldsRefused as refusal:
            self.refused.update(refusal.fields)
            self.notice(str(refusal))
            return self._complete(body)
        with suppress(ValidationError):
            if not (completion := Completion.model_validate_json(sent)).lost:
                return completion
        raise _Empty(
            f"{self.label} sent an empty or unreadable response.",
            "Read the server's log, and check that `server.url` is the API's address, which usually ends in /v1.",
        )

    def models(self) -> tuple[ServedModel, ...]:
        try:
            return ModelList.model_validate_json(self.send("/models")).data
        except ValidationError:
            pass
        raise RequestFailed(f"{self.label} sent no list of models.", "Check `server.url`, which usually ends in /v1.")

    def send(self, path: str, body: Mapping[str, Any] | None = None) -> str:
        """POST the body, or GET without one."""
        try:
            if body is None:
                return self._client.get(path, cast_to=str)
            return self._client.post(path, body=body, cast_to=str)
        except openai.APIError as error:
            if error.code in _REFUSALS:
                return '{"choices": [{"finish_reason": "content_filter"}]}'
            failure = self._explain(error, body or {})
        # Raised out here so that the client's error, which can quote the key, is in no traceback.
        raise failure

    def close(self) -> None:
        self._client.close()

    def _set_headers(self, request: Any) -> None:
        """Replace them all: the client adds whatever the OPENAI_* variables hold, which belongs to another service."""
        length = request.headers.get("content-length")
        request.headers.clear()
        request.headers.update(
            {"Host": request.url.netloc.decode(), "Accept": "application/json", "User-Agent": "reason-or-recite"}
        )
        if length:
            request.headers.update({"Content-Length": length, "Content-Type": "application/json"})
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _explain(self, error: openai.APIError, body: Mapping[str, Any]) -> ServerError:
        if isinstance(error, openai.APITimeoutError) and type(error.__cause__).__name__ != "ConnectTimeout":
            return RequestFailed(
                f"{self.label} gave no reply in {self.settings.timeout:g} s.",
                "Raise `server.timeout` or lower `server.concurrency`.",
            )
        if not isinstance(error, openai.APIStatusError):
            return ServerError(
                f"{self.label} cannot be reached: {self._quote(str(error.__cause__ or error))}.",
                "Start it, or correct `server.url`. A new run keeps the replies so far.",
            )
        status = error.status_code
        # OpenAI's reasoning models refuse logprobs with the status of a bad key.
        if status in (400, 403, 422) and (fields := refused_fields(error.response.text, body)):
            said = "" if status == 403 else f": {self._quote(error.response.text)}"
            return _FieldsRefused(f"{self.label} refuses {' and '.join(fields)} (status {status}){said}.", fields)
        if status in (401, 403):
            # The server's words are left out: hosted APIs repeat part of the key.
            variable = self.settings.api_key_env
            if variable:
                allowed = ", one that may use this model from this country" if status == 403 else ""
                return ServerError(
                    f"{self.label} refused the key (status {status}).", f"Put a valid key in {variable}{allowed}."
                )
            return ServerError(
                f"{self.label} wants a key (status {status}).",
                "Put it in an environment variable, and name that in `server.api_key_env`.",
            )
        if status < 400:
            return ServerError(
                f"{self.label} redirects elsewhere (status {status}), and requests go only to the address you gave.",
                "Set `server.url` to the final address.",
            )
        problem = f"{self.label} answered with status {status}: {self._quote(error.response.text)}."
        if _UNTRUSTED in error.response.text:
            return ServerError(
                f"{self.label} refuses to be told a video's frame times and size.",
                f"Start vLLM with {_UNTRUSTED}, or set `server.frames_as: images`.",
            )
        if status == 402 or error.code == "insufficient_quota":
            return ServerError(problem, "Add credit to the account.")
        if status in (404, 405):
            return ServerError(problem, "Check `server.url`, which usually ends in /v1, and `server.served_name`.")
        if status == 422:
            return ServerError(problem, f"Check that `server.kind`, now {self.settings.kind}, names this server.")
        if status == 429 and not any(name.startswith("retry-after") for name in error.response.headers):
            return _RateLimited(
                problem, "If the quota is by the day, run again tomorrow; else raise `server.rate_limit_wait`."
            )
        if status == 429:
            return RequestFailed(problem, "Lower `server.concurrency` or raise `server.retries`.")
        if status >= 500:
            return RequestFailed(problem, "Read the server's log.")
        return RequestFailed(
            problem, "Check `server.kind` and `server.served_name`. If the prompt is too long, use fewer frames."
        )

    def _quote(self, words: str) -> str:
        if self._key:
            # JSON may write a slash with a backslash before it.
            words = words.replace("\\/", "/").replace(self._key, "[key]")
        printable = "".join(character if character.isprintable() else " " for character in words[:2000])
        return textwrap.shorten(printable, 400, placeholder=" ...") or "no message"


def _read_key(settings: ServerSettings) -> str:
    variable = settings.api_key_env
    if variable is None:
        return ""
    key = os.environ.get(variable, "").strip()
    if not key:
        raise ServerError(
            f"The key for {settings.url} should be in {variable}, which is not set.",
            "Export it wherever `ror` and its workers run.",
        )
    if not (key.isascii() and key.isprintable()):
        raise ServerError(f"{variable} holds a line break or a character that no key has.", "Copy the key again.")
    return key
