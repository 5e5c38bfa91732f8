"""How reasoning traces are rewritten."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from ror_assets.project.settings.facts import Sees
from ror_assets.project.settings.section import Section
from ror_assets.project.settings.thinking import Thinking


class Floors(Section):
    scene: PositiveInt = 8
    """The fewest words in `<scene>`."""
    query: PositiveInt = 8
    """The fewest words in `<query>`."""
    evidence: PositiveInt = 8
    """The fewest words in `<evidence>`, its times aside."""
    reason: PositiveInt = 8
    """The fewest words in `<reason>`."""
    conclusion: PositiveInt = 8
    """The fewest words in `<conclusion>`."""


class TraceSettings(Thinking):
    model: str = "vlm"
    """The writer: a key of `models`."""
    style: Literal["whole", "assembled"] = "assembled"
    """`whole` asks a capable model for the trace in one go, in thinking mode where there is one;
    `assembled` puts it together from the original reasoning and the facts, with no writer."""
    floors: Floors = Floors()
    retries: NonNegativeInt = 2
    """Further attempts after a rejection. Then the original trace is kept, marked so."""
    retry_temperature: float = Field(0.7, gt=0, le=2)
    """After a greedy first attempt, later ones sample at this temperature."""
    max_tokens: PositiveInt = 4096
    """The budget of a `whole` trace, thinking included."""
    observations: PositiveInt = 2
    """Timestamped observations that the writer is asked for."""
    sees: Sees = "both"
    """What the writer is shown of each video: `frames`, `facts` or `both`."""
    check_truth: bool = True
    """Also reject a trace that contradicts the gold answer or a sure fact, invents a number, or gives evidence that
    neither the facts nor the original reasoning speak of."""

    @property
    def needs_checker(self) -> bool:
        return self.check_truth or self.style == "assembled"
