"""What `ror doctor` learns about a model's server."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from ror_assets.project.settings.model import ModelSettings
from ror_assets.vlm.server.adapters import adapter_route, base_route
from ror_assets.vlm.server.connection import Connection, ServerError, impatient
from ror_assets.vlm.server.dialects import DIALECTS, dialect_for
from ror_assets.vlm.server.fidelity import require_vision_weights, video_prompt_mismatch
from ror_assets.vlm.server.probes import NO_THINKING_WITH_SCHEMA, Prober

_NAMES_SHOWN = 8


@dataclass(frozen=True)
class Diagnosis:
    level: Literal["ok", "warning", "error"]
    """An error would stop a run; a warning would weaken it."""
    subject: str
    message: str
    fix: str = ""


def check_server(settings: ModelSettings, frames: bool = True, adapter: Path | None = None) -> list[Diagnosis]:
    """Try what a run would ask of the server, with a few tiny requests. `frames` is False for text-only roles."""
    if settings.server is None:
        return []
    try:
        with closing(Connection(impatient(settings.server, retries=1))) as connection:
            return list(_diagnoses(connection, settings.server.served_name or settings.name, frames, adapter))
    except ServerError as error:
        return [Diagnosis("error", "connection", error.problem, error.fix)]


def _diagnoses(connection: Connection, model: str, frames: bool, adapter: Path | None) -> Iterator[Diagnosis]:
    prober = Prober(connection, dialect_for(connection.settings), base_route(connection, model))
    reached = _attempt("connection", f"{connection.label} answers as {model}.", lambda: _speech(prober))
    yield reached
    yield from _listing(connection, model)
    if reached.level == "error":
        return
    address = urlsplit(connection.settings.url)
    nearby = address.hostname in ("127.0.0.1", "localhost", "::1")
    if connection.settings.api_key_env and address.scheme == "http" and not nearby:
        yield Diagnosis("warning", "key", "The key crosses the network unencrypted.", "Use https or an SSH tunnel.")
    if frames and prober.dialect.video:
        yield _attempt("frames", "A video's frame times reach the model.", prober.require_frame_times)
        if mismatch := video_prompt_mismatch(prober, adapter):
            yield Diagnosis("warning", "video prompt", mismatch.problem, mismatch.fix)
    elif frames:
        yield _attempt("frames", "Images reach the model.", prober.require_images)
    yield _attempt("logprobs", "Choices come with probabilities.", lambda: _logprobs(prober))
    yield _attempt("start", "It continues a reply's first words.", lambda: _start(prober))
    if prober.dialect.json_schema:
        yield _attempt("schema", "It holds replies to a JSON schema.", prober.require_schema)
    yield _attempt("thinking", "`server.thinking` suits the model and the server.", lambda: _thinking(prober))
    if adapter:
        yield _attempt("adapter", "The adapter changes the output.", lambda: _adapter(prober, model, adapter))


def _attempt(subject: str, success: str, test: Callable[[], object]) -> Diagnosis:
    try:
        outcome = test()
    except ServerError as error:
        return Diagnosis("error", subject, error.problem, error.fix)
    return outcome if isinstance(outcome, Diagnosis) else Diagnosis("ok", subject, success)


def _listing(connection: Connection, model: str) -> Iterator[Diagnosis]:
    try:
        served = connection.models()
    except ServerError:
        # Not every API has a list, and nothing but adapters needs one.
        return
    names = [entry.id for entry in served]
    if model not in names:
        yield Diagnosis(
            "warning",
            "model",
            f"The server does not list {model}. It lists: {', '.join(map(repr, names[:_NAMES_SHOWN])) or 'nothing'}.",
            "Set `server.served_name`. Some servers answer any name with the model that they have loaded.",
        )
    for kind, dialect in DIALECTS.items():
        if kind != connection.settings.kind and dialect.owner and any(dialect.owner == e.owned_by for e in served):
            message = f"The server says that it is {kind}, and the settings say {connection.settings.kind}."
            yield Diagnosis("warning", "kind", message, f"Set `server.kind: {kind}`.")


def _speech(prober: Prober) -> Diagnosis | None:
    if prober.speaks():
        return None
    message = f"{prober.connection.label} sends replies with no words in them."
    fix = "Restart it and read its log. If the model thinks in private, set `server.thinking: always`."
    return Diagnosis("error", "connection", message, fix)


def _thinking(prober: Prober) -> Diagnosis | None:
    dialect = prober.dialect
    if prober.connection.settings.thinking == "never":
        if dialect.continues and prober.think_block():
            message = "The model's chat template has a think block, and the settings say that it never thinks."
            return Diagnosis("warning", "thinking", message, "Set `server.thinking` to `optional` or `always`.")
    elif dialect.json_schema and dialect.thinking_switch and not prober.thinks_with_schema():
        problem, fix = NO_THINKING_WITH_SCHEMA
        return Diagnosis("warning", "thinking", f"It {problem}", fix)
    return None


def _logprobs(prober: Prober) -> Diagnosis | None:
    if prober.dialect.logprobs is not False and prober.with_logprobs().has_logprobs:
        return None
    return Diagnosis(
        "error" if prober.connection.settings.logprobs else "warning",
        "logprobs",
        "It gives no logprobs, so choices are read from the reply's words, and each probability is 0 or 1.",
        "For a judge that weighs its doubts, use vLLM, SGLang or llama.cpp.",
    )


def _start(prober: Prober) -> Diagnosis | None:
    if not prober.dialect.continues:
        message = "It cannot continue a reply's first words, so prompts ask for them instead."
        return Diagnosis(
            "warning", "start", message, "If it takes `continue_final_message`, set `server.continues: true`."
        )
    if prober.continues() is False:
        message = "It seems to begin a new reply where it should continue one."
        return Diagnosis("warning", "start", message, "Set `server.continues: false`.")
    return None


def _adapter(prober: Prober, model: str, adapter: Path) -> Diagnosis | None:
    adapted = replace(prober, route=adapter_route(prober.connection, model, adapter))
    if not adapted.require_difference_from(prober.route):
        message = "Without logprobs there is no proof that the server applies the adapter."
        return Diagnosis("warning", "adapter", message, "Use a server that has logprobs, or run this model in process.")
    if not require_vision_weights(adapted, model, adapter):
        message = "There is no proof that the server applies the adapter's weights for the vision tower."
        return Diagnosis("warning", "adapter", message, "Start vLLM with --enable-tower-connector-lora.")
    return None
