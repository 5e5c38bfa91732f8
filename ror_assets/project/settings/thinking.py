"""What the stages that let a model think have in common."""

from typing import Literal, Self

from pydantic import PositiveInt, model_validator

from ror_assets.project.settings.section import Section


class Thinking(Section):
    added_later = {"decoding": "greedy", "thinking_budget": None}

    max_tokens: PositiveInt
    decoding: Literal["greedy", "advised"] = "advised"
    """How a reply that thinks is decoded. `advised` samples as the model's makers advise, under a seed, stops loops and
    bounds the thinking. `greedy` thinking often loops until `max_tokens`."""
    thinking_budget: PositiveInt | None = None
    """With `advised`, the tokens after which the thinking is ended and the answer is asked for. Unset, three quarters
    of `max_tokens`."""

    @model_validator(mode="after")
    def _room_for_the_answer(self) -> Self:
        if self.thinking_budget and self.decoding != "advised":
            raise ValueError("`thinking_budget` needs `decoding: advised`")
        if self.thinking_budget and self.thinking_budget >= self.max_tokens:
            raise ValueError("`thinking_budget` must be below `max_tokens`, which also has to hold the answer")
        return self
