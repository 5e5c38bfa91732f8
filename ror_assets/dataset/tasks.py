"""TAR's ten tasks, and all that differs between them."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["yes_no", "letter", "interval"]
Metric = Literal["accuracy", "miou", "bertscore_f1"]


@dataclass(frozen=True)
class Task:
    name: str
    metric: Metric
    judge_rule: str
    """What separates a right answer from a wrong one, as the judge is told."""
    outcome: Outcome | None = None
    """The closed part that an answer opens with, if any."""
    instruction: str = ""
    """The closing instruction that models see, whatever the file's own wording."""
    twin: str | None = None
    """The closed task that asks the same question."""

    @property
    def metric_name(self) -> str:
        return f"{self.name}_{self.metric}"

    @property
    def is_open(self) -> bool:
        """Whether the answer is free text, scored by its likeness to the reference."""
        return self.metric == "bertscore_f1"

    @property
    def on_leaderboard(self) -> bool:
        return self.metric != "miou"


TASKS = {
    task.name: task
    for task in (
        Task(
            "bcq",
            "accuracy",
            "The right answer says whether the event really occurs.",
            "yes_no",
            "Answer with Yes or No.",
        ),
        Task(
            "mcq",
            "accuracy",
            "The right answer is the option that the video shows.",
            "letter",
            "Answer with a single letter.",
        ),
        Task(
            "bcq_openended",
            "bertscore_f1",
            "The Yes or No must match the video, and the explanation must cite only what is visible.",
            "yes_no",
            "Answer with Yes or No followed by a brief explanation.",
            twin="bcq",
        ),
        Task(
            "mcq_openended",
            "bertscore_f1",
            "The chosen option must match the video, and the explanation must support that option.",
            "letter",
            "Answer with the correct option letter followed by a brief explanation.",
            twin="mcq",
        ),
        Task("open_qa", "bertscore_f1", "The right answer names the road users involved and what they really do."),
        Task("scene_description", "bertscore_f1", "The right answer has the real road layout, light and weather."),
        Task(
            "video_summarization", "bertscore_f1", "The right answer gives the main events in order, and invents none."
        ),
        Task(
            "temporal_localization",
            "miou",
            "The right interval starts when the event starts and ends when it ends.",
            "interval",
            'Answer with the start and end timestamps in the format {"start": "MM:SS", "end": "MM:SS"}.',
        ),
        Task(
            "temporal_description",
            "bertscore_f1",
            "The right answer describes what happens between the times asked about.",
        ),
        Task(
            "causal_linkage", "bertscore_f1", "The right answer names a cause that is visible and precedes its effect."
        ),
    )
}
