"""How to reach an OpenAI-compatible server."""

import re
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, NonNegativeFloat, NonNegativeInt, PositiveFloat, field_validator, model_validator

from ror_assets.errors import RorError
from ror_assets.project.settings.section import Section

ServerKind = Literal["vllm", "sglang", "llama.cpp", "transformers", "openai", "generic"]


class ServerSettings(Section):
    speed_only = frozenset({"api_key_env", "concurrency", "timeout", "retries", "adapter_folder", "rate_limit_wait"})
    added_later = {"decoding": "greedy"}

    url: str
    """The API's base address, such as http://127.0.0.1:8000/v1."""
    kind: ServerKind = "generic"
    """The server's software, which decides the fields it is sent. `generic` sends only the standard ones."""
    served_name: str | None = None
    """The model's name on the server, if it is not the model's `name`."""
    api_key_env: str | None = None
    """The name of the environment variable that holds the key. Without it no key is sent."""
    thinking: Literal["never", "optional", "always"] = "never"
    """The model's own thinking mode: it has none, it can be switched (Qwen3.5), or it is always on (gpt-oss)."""
    thinking_tokens: NonNegativeInt = 4096
    """Extra tokens for a model that always thinks, on requests that planned for no thinking."""
    frames_as: Literal["video", "images"] | None = None
    """One video with its frame times (vLLM only, and its default), or images that each follow their time."""
    logprobs: bool | None = None
    """`true` stops the run if the server gives no token probabilities; `false` never asks. Unset, they are tried."""
    top_logprobs: int = Field(20, ge=2, le=100)
    """The likeliest tokens that a choice reads. An option outside them gets 0. Some APIs allow only 5."""
    continues: bool | None = None
    """Whether the server can continue a reply's first words. Unset, `kind` decides."""
    json_schema: bool | None = None
    """Whether the server can hold a reply to a JSON schema. Unset, `kind` decides."""
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    """Fields to add to every request, such as `reasoning_effort`. A null removes the field. Never put a key here."""
    adapter_folder: str | None = None
    """The folder that holds the adapters as the server sees it, if it mounts them at another path."""
    concurrency: int = Field(16, ge=1, le=512)
    """The most requests that one process has open at a time."""
    timeout: PositiveFloat = 600
    """Seconds to wait for one reply."""
    retries: int = Field(4, ge=0, le=10)
    """Further tries after a time-out, a lost connection, status 429 or 5xx, or an empty response."""
    rate_limit_wait: NonNegativeFloat = 300
    """Seconds that a request waits in all for a rate limit to lift, if the server does not say how long it lasts."""
    decoding: Literal["greedy", "advised"] = "advised"
    """`advised` samples as the model's makers advise whenever it thinks, in any role. `greedy` often loops."""

    # A misplaced secret raises RorError, which pydantic lets through: its own errors quote the value.

    @field_validator("url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        if re.search("[@?#]", url):
            raise RorError(
                "A model's `server.url` holds a user name, a password or a query. Addresses are logged, so give the "
                "plain address, put the key in an environment variable, and name that in `server.api_key_env`."
            )
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an http:// or https:// address, such as http://127.0.0.1:8000/v1")
        return parts.geturl().rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch("[A-Z_][A-Z0-9_]*", name):
            raise RorError(
                "A model's `server.api_key_env` must be the name of an environment variable, in capitals, such as "
                "MODEL_API_KEY, and never the key itself. Export the key under that name."
            )
        return name

    @model_validator(mode="after")
    def _video_needs_vllm(self) -> Self:
        if self.frames_as == "video" and self.kind != "vllm":
            raise ValueError("only vLLM takes frame times with a video; set `frames_as: images` or `kind: vllm`")
        return self
