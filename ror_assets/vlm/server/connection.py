"""Requests to one server: the key, the retries, and which failures end a run."""

import os
import textwrap
import time
from collections.abc import Mapping
from typing import Any

import openai
from pydantic import ValidationError

from ror_assets.errors import RorError
from ror_assets.project.settings.server import ServerSettings
from ror_assets.vlm.server.completions import Completion, ModelList, ServedModel

_CONNECT_SECONDS = 10
_EMPTY_PAUSE_SECONDS = 0.25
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


class Connection:
    def __init__(self, settings: ServerSettings) -> None:
        self.settings = settings
        self.root = settings.url.removesuffix("/v1")
        self.label = f"The server at {settings.url}"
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
        for attempt in range(self.settings.retries + 1):
            time.sleep(attempt * _EMPTY_PAUSE_SECONDS)
            try:
                completion = Completion.model_validate_json(self.send("/chat/completions", body))
            except ValidationError:
                continue
            if not completion.lost:
                return completion
        raise RequestFailed(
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
            failure = self._explain(error)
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

    def _explain(self, error: openai.APIError) -> ServerError:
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
        if status in (401, 403):
            # The server's words are left out: hosted APIs repeat part of the key.
            variable = self.settings.api_key_env
            if variable:
                return ServerError(
                    f"{self.label} refused the key (status {status}).", f"Put a valid key in {variable}."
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
        if status == 402 or error.code == "insufficient_quota":
            return ServerError(problem, "Add credit to the account.")
        if status in (404, 405):
            return ServerError(problem, "Check `server.url`, which usually ends in /v1, and `server.served_name`.")
        if status == 422:
            return ServerError(problem, f"Check that `server.kind`, now {self.settings.kind}, names this server.")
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
