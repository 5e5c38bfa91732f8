"""Notices a server that cuts a long prompt short and answers all the same, as Ollama does."""

from collections.abc import Mapping
from typing import Any

from ror_assets.vlm.server.completions import Completion
from ror_assets.vlm.server.connection import RequestFailed
from ror_assets.vlm.server.probes import PROMPT, Prober

_FITS_ANY_CONTEXT = 200
"""In tokens."""
# Hosted reasoning models refuse a limit under 16.
_FEW_TOKENS = 16


class CutGuard:
    """A prompt was cut if a longer one counts no more tokens. That costs a request, so only a new longest is tried."""

    def __init__(self, prober: Prober) -> None:
        self._prober = prober
        self._whole = (0, 0, 0)
        """The most tokens, characters and pictures of the prompts that proved to be whole."""

    def require_whole(self, body: Mapping[str, Any], completion: Completion) -> None:
        if not (tokens := completion.prompt_tokens):
            return
        parts = [part for message in body["messages"] for part in _parts(message)]
        text = " ".join(part.get("text", "") for part in parts)
        size = tokens, len(text), sum("text" not in part for part in parts)
        is_longest = tokens > _FITS_ANY_CONTEXT and any(now > most for now, most in zip(size, self._whole, strict=True))
        # A word is at least a token.
        if tokens >= len(text.split()) and (self._prober.dialect.refuses_long_prompts or not is_longest):
            return
        if self._is_at_the_limit(body, tokens):
            raise RequestFailed(
                f"{self._prober.connection.label} cut a prompt short, to {tokens:,} tokens, and answered the rest.",
                "Give it a longer context (for Ollama, set OLLAMA_CONTEXT_LENGTH), or use fewer frames.",
            )
        self._whole = (max(size[0], self._whole[0]), max(size[1], self._whole[1]), max(size[2], self._whole[2]))

    def _is_at_the_limit(self, body: Mapping[str, Any], tokens: int) -> bool:
        more = [{"type": "text", "text": PROMPT}]
        messages = [one | {"content": _parts(one) + more} if one["role"] == "user" else one for one in body["messages"]]
        try:
            longer = self._prober.connection.complete(
                {**body, "messages": messages, self._prober.dialect.token_limit: _FEW_TOKENS}
            )
            # A server that gives every prompt the same count shows nothing.
            return 0 < (longer.prompt_tokens or 0) <= tokens and (self._prober.ask().prompt_tokens or 0) < tokens
        except RequestFailed:
            # It refuses what is too long.
            return False


def _parts(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
