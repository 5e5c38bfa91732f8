"""Notices other weights behind a name whose replies are stored, by how they answer one fixed prompt."""

import math
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ror_assets.errors import RorError
from ror_assets.files import digest, write_json
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.vlm.server.adapters import base_route
from ror_assets.vlm.server.connection import Connection, ServerError, impatient
from ror_assets.vlm.server.dialects import dialect_for
from ror_assets.vlm.server.probes import Prober

_TRIES = 3
"""A reply counts only if it comes this often in a row, as a busy or hosted server varies a little by itself."""
_ROUNDING = 0.08
"""How far a token's probability may move. A step of bf16 in a large logit moves it by up to 0.06."""


class OtherWeightsError(RorError):
    pass


@dataclass(frozen=True)
class _Print:
    text: str
    tokens: tuple[tuple[str, dict[str, float]], ...]
    """Each token written, with the probabilities of the likeliest at its place."""

    def is_like(self, other: "_Print") -> bool:
        if not (self.tokens and other.tokens):
            return self.text == other.text
        for (ours, chances), (theirs, others) in zip(self.tokens, other.tokens, strict=False):
            if any(abs(chances.get(token, 0) - others.get(token, 0)) > _ROUNDING for token in chances | others):
                return False
            # A near tie fell the other way, and what follows it does not compare.
            if ours != theirs:
                break
        return True


_KEPT: TypeAdapter[_Print | None] = TypeAdapter(_Print | None)


def require_same_weights(settings: ModelSettings, stores: Stores, only_known: bool = False) -> bool:
    """Raises OtherWeightsError. False if the server could not be asked, which stored replies do not need.

    With `only_known`, a server that has never been asked is left alone.
    """
    if (server := settings.server) is None:
        return True
    file = stores.replies / f"{digest(settings.name, settings.revision, server.output_settings())[:16]}.probe"
    if only_known and not file.exists():
        return False
    with (
        suppress(ServerError),
        closing(Connection(impatient(server, retries=0, waits=False), quiet=True)) as connection,
    ):
        route = base_route(connection, server.served_name or settings.name)
        if _has_changed(Prober(connection, dialect_for(server), route), file):
            raise OtherWeightsError(
                f"{connection.label} answers a fixed prompt otherwise than when the replies of {route.model} were "
                "stored, so it serves other weights under that name. Serve the earlier ones. Or, to have everything "
                "asked again, give the model a new `revision` or `server.served_name`. If the weights are the same, "
                f"and only the server's software has changed, delete {file}."
            )
        return True
    return False


def _has_changed(prober: Prober, file: Path) -> bool:
    try:
        known = _KEPT.validate_json(file.read_bytes())
    except (FileNotFoundError, ValidationError):
        write_json(file, _steady(prober, _take(prober)))
        return False
    return known is not None and not known.is_like(now := _take(prober)) and _steady(prober, now) is not None


def _steady(prober: Prober, first: _Print) -> _Print | None:
    return first if all(first.is_like(_take(prober)) for _ in range(_TRIES - 1)) else None


def _take(prober: Prober) -> _Print:
    completion = prober.with_logprobs()
    text = completion.thinking + (completion.content or "")
    if not any(map(str.isalnum, text)):
        raise ServerError("It sent no words,", "which tell nothing of its weights.")
    tokens = tuple(
        (
            token.token,
            {one.token: math.exp(min(one.logprob, 0)) for one in token.top_logprobs if one.logprob is not None},
        )
        for token in completion.tokens or ()
        if token.top_logprobs
    )
    return _Print(text, tokens)
