"""What each kind of server understands beyond the standard request."""

from dataclasses import dataclass, field, replace
from typing import Literal

from ror_assets.project.settings.server import ServerKind, ServerSettings

ThinkBlock = Literal["inline", "apart"] | None


@dataclass(frozen=True)
class Dialect:
    continues: bool = False
    echoes_start: bool = False
    """A continued reply comes back with its start in front."""
    json_schema: bool = False
    logprobs: bool | None = None
    """None where it depends on the provider and the model."""
    video: bool = False
    thinking_switch: bool = False
    """It takes `chat_template_kwargs`. Hosted APIs refuse fields they do not know."""
    token_limit: str = "max_tokens"
    plain_sampling: dict[str, float] = field(default_factory=dict)
    """Turns off the filters that the server would apply unasked."""
    owner: str | None = None
    """The `owned_by` in its list of models."""
    bounds_thinking: bool = False
    """It can end the thinking after so many tokens and go on to the answer."""
    stops_loops: bool = False
    refuses_long_prompts: bool = False
    """It is known not to cut them short."""
    think_block: ThinkBlock = None
    """Learnt from a probe. The chat template writes a think block of its own before a start. It finds the
    thought for that block `inline` in the start (Qwen3.5), or needs it `apart`, in a field (Qwen3.8, GLM)."""


_NO_FILTERS = {"top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0}
_ENGINE = Dialect(continues=True, json_schema=True, logprobs=True, thinking_switch=True, plain_sampling=_NO_FILTERS)

DIALECTS: dict[ServerKind, Dialect] = {
    "vllm": replace(
        _ENGINE, video=True, owner="vllm", bounds_thinking=True, stops_loops=True, refuses_long_prompts=True
    ),
    "sglang": replace(_ENGINE, owner="sglang"),
    "llama.cpp": replace(_ENGINE, echoes_start=True, plain_sampling={"top_k": 0, "min_p": 0.0}, owner="llamacpp"),
    "transformers": Dialect(logprobs=False, thinking_switch=True),
    "openai": Dialect(json_schema=True, token_limit="max_completion_tokens"),
    "generic": Dialect(),
}


def dialect_for(settings: ServerSettings) -> Dialect:
    """The kind's dialect, with what the settings say otherwise."""
    usual = DIALECTS[settings.kind]
    # A start would land in a think block that the template opens whatever the request says.
    continues = usual.continues and settings.thinking != "always"
    return replace(
        usual,
        continues=continues if settings.continues is None else settings.continues,
        json_schema=usual.json_schema if settings.json_schema is None else settings.json_schema,
        logprobs=usual.logprobs if settings.logprobs is None else settings.logprobs,
        video=usual.video and settings.frames_as != "images",
    )
