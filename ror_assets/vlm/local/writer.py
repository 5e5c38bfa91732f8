"""One request's reply as it is written: picks each token, knows when to end, and reads the result."""

import random
from collections import defaultdict
from collections.abc import Set

import torch
from torch import Tensor

from ror_assets.vlm.interface import END_THINK, THINK, Finish, Reply, Request
from ror_assets.vlm.local.chat import Chat, Ids

QUOTE_TOKENS = 6
"""A reply cannot repeat this many tokens of `no_copy` in a row."""
_LIKELY_TOKENS = 256


def _greedy(logits: Tensor) -> int:
    # On a CPU, NumPy's argmax is several times faster than torch's.
    return int(logits.float().numpy().argmax() if logits.is_cpu else logits.argmax())


class Writer:
    def __init__(self, request: Request, chat: Chat, ends: Set[int], prompt_tokens: int, context: int) -> None:
        self.ids: list[int] = []
        self._request, self._chat, self._ends = request, chat, ends
        self._prompt_tokens = prompt_tokens
        self.limit = min(request.max_tokens, context - prompt_tokens)
        self.finish: Finish | None = None if self.limit > 0 else "length"
        # A generator of its own, so that the rows beside this one change nothing.
        self._random = random.Random(request.seed)
        self._stops = [stop for stop in request.stop if stop]
        self._stop_tokens = max((len(stop.encode()) for stop in self._stops), default=0) + 1
        self._recent = chat.start(request.start, request.thinking)[-QUOTE_TOKENS + 1 :]
        self._quotes: dict[Ids, set[int]] = defaultdict(set)
        for ids in (chat.words(request.no_copy), chat.words(f" {request.no_copy}")):
            for end in range(QUOTE_TOKENS - 1, len(ids)):
                self._quotes[ids[end - QUOTE_TOKENS + 1 : end]].add(ids[end])

    def pick(self, logits: Tensor) -> int:
        """Add the next token, given one row of logits."""
        if banned := self._quotes.get(self._recent):
            logits = logits.index_fill(0, torch.tensor(list(banned), device=logits.device), -torch.inf)
        token = self._sample(logits) if self._request.temperature > 0 else _greedy(logits)
        self.ids.append(token)
        self._recent = (*self._recent, token)[-QUOTE_TOKENS + 1 :]
        if token in self._ends or self._reached_stop():
            self.finish = "stop"
        elif len(self.ids) >= self.limit:
            self.finish = "length"
        return token

    def reply(self) -> Reply:
        assert self.finish is not None
        request = self._request
        text = self._chat.text([token for token in self.ids if token not in self._ends])
        text = text[: min((text.index(stop) for stop in self._stops if stop in text), default=None)]
        if not request.start:
            text = text.lstrip()
        elif request.start.endswith(" "):
            text = text.removeprefix(" ")
        thinking = ""
        if (request.thinking and END_THINK not in request.start) or (not request.start and text.startswith(THINK)):
            thinking, _, text = text.partition(END_THINK)
            thinking = thinking if request.start else thinking.removeprefix(THINK).lstrip()
            text = text.lstrip()
        return Reply(text.rstrip(), thinking.rstrip(), self.finish, self._prompt_tokens, len(self.ids))

    def _reached_stop(self) -> bool:
        if not self._stops:
            return False
        ending = self._chat.text(self.ids[-self._stop_tokens :])
        return any(stop in ending for stop in self._stops)

    def _sample(self, logits: Tensor) -> int:
        probabilities = (logits.float() / self._request.temperature).softmax(-1)
        top_p = self._request.top_p
        if top_p >= 1:
            return self._draw(probabilities)
        # Sorting a whole vocabulary costs as much as a step of a small model, and the nucleus is seldom large.
        likely, tokens = probabilities.topk(min(_LIKELY_TOKENS, len(probabilities)))
        if likely.sum() < top_p:
            likely, tokens = probabilities.sort(descending=True)
        nucleus = int((likely.cumsum(0) < top_p).sum()) + 1
        return int(tokens[self._draw(likely[:nucleus])])

    def _draw(self, weights: Tensor) -> int:
        running = weights.cpu().double().cumsum(0)
        return int(torch.searchsorted(running, running[-1] * self._random.random(), right=True))
