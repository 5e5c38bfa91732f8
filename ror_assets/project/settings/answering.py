"""How candidates are made, picked and edited."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, StringConstraints, field_validator

from ror_assets.project.settings.facts import Sees
from ror_assets.project.settings.section import Section

JudgePolicy = Literal["neutral", "winner_last", "calibrated"]
ROUTING = "routing"
CHECKED = "checked"
COMBINED = "combined"
ONLY = "only_"
OBSERVE = "observe"
"""The name of the specialist that answers from measured facts."""
RESERVED_NAMES = ("base", "blind", "oracle", "judged", "fallback", ROUTING, COMBINED, *get_args(JudgePolicy))
"""Names that the score tables already give to systems."""

_OutsideName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][\w.-]{0,39}$")]


class AnsweringSettings(Section):
    added_later = {"confidence": False, "weigh_explained": False, "choose_by": "reply"}

    trace_tokens: PositiveInt = 160
    """Tokens added to a reply's limit for its think block. A block that outlasts the limit is closed for the model."""
    answer_tokens: PositiveInt = 64
    """Tokens allowed for a free-text answer."""
    closed_tokens: PositiveInt = 40
    """Tokens allowed for a Yes or No, a letter or an interval."""
    settle_by_choice: bool = True
    """When a reply to `bcq` or `mcq` names no option, take the option that the model finds most probable."""
    samples: PositiveInt = 1
    """Answers drawn for each open question, the first greedily. The one most like the others by BERTScore is kept."""
    temperature: PositiveFloat = 0.7
    """The temperature of the samples after the first."""
    top_p: float = Field(0.95, gt=0, le=1)
    """The nucleus of the samples after the first."""
    votes: PositiveInt = 1
    """Orders of the options in which each `mcq` question is asked. The option chosen most often is kept."""
    confidence: bool = True
    """Also ask each model how probable each Yes, No or letter is, over the orders of `votes`, for the judge."""
    weigh_explained: bool = True
    """Ask that also where a question wants an explanation after its Yes, No or letter."""
    choose_by: Literal["reply", "text"] = "reply"
    """`text` is for a small model, which cannot match a fact to a letter: it takes the Yes, No or option whose own
    words it finds likeliest. A model on a server always writes its `reply`."""


class OutsideSettings(Section):
    path: Path
    """A submission CSV, with the columns `item_index` and `prediction`."""
    unvalidated_rank: Literal["first", "second", "last"] = "second"
    """Its rank on tasks whose validation items it does not all answer. `second` challenges the best specialist."""


class JudgeSettings(Section):
    added_later = {"sees": "frames", "routing": "by_task", "favourite": None}

    model: str
    """A key of `models`."""
    policy: str = COMBINED
    """Whose verdicts are submitted: `combined`, `checked`, `calibrated`, `winner_last`, `neutral`, `routing` or
    `only_<specialist>`. The first two go by the specialists' probabilities and the facts, and not by `model`."""
    compare: tuple[JudgePolicy, ...] = ()
    """The judging policies scored beside it. `routing` and each specialist alone cost nothing, and always are."""
    near_equal: float = Field(0.95, gt=0, le=1)
    """Two open answers that share this much of their words, in order, do not go before the judge."""
    overrule_at: float = Field(0.8, gt=0.5, lt=1)
    """How sure `winner_last` must be to overrule, after discounting the judge's liking for the first position."""
    least_skill: float = 2.5
    """Standard errors by which the judge must track validation scores, over all tasks, for `calibrated` to use it."""
    caution: NonNegativeFloat = 1.0
    """Standard errors by which `calibrated` must beat routing on a task's validation items to overrule on it."""
    twins: Literal["explained", "option_text", "independent"] = "explained"
    """How `mcq_openended` follows `mcq`: by a candidate that explains the option, by the option's text, or not."""
    twin_confidence: float = Field(0.6, gt=0.5, le=1)
    """How sure the judge must be that an edited option means the same as its twin's."""
    outside: dict[_OutsideName, OutsideSettings] = Field(default_factory=dict)
    """Submissions made elsewhere that join as candidates, by name."""
    sees: Sees = "frames"
    """What `model` is shown of each video: `frames`, `facts` or `both`."""
    routing: Literal["by_task", "cautious"] = "cautious"
    """`by_task` gives each task to its best validation score. `cautious` gives all to the best specialist overall,
    except a task on which another is significantly better."""
    favourite: str | None = None
    """With `cautious`, the specialist that counts as best overall until another is significantly better."""

    @field_validator("policy")
    @classmethod
    def _is_a_policy(cls, policy: str) -> str:
        named = (COMBINED, *get_args(JudgePolicy), CHECKED, ROUTING)
        if policy not in named and not (policy.startswith(ONLY) and policy != ONLY):
            raise ValueError(f"must be {', '.join(named)} or {ONLY}<specialist>")
        return policy

    @field_validator("outside")
    @classmethod
    def _names_are_free(cls, outside: dict[str, OutsideSettings]) -> dict[str, OutsideSettings]:
        if taken := [name for name in outside if name in RESERVED_NAMES or name.startswith(ONLY)]:
            raise ValueError(f"must not use the name {taken[0]}, which the score tables have for something else")
        return outside

    @property
    def judging_policies(self) -> tuple[JudgePolicy, ...]:
        """The policies that need the model."""
        return tuple(policy for policy in get_args(JudgePolicy) if policy in (*self.compare, self.policy))


class GroundingSettings(Section):
    added_later = {"validate_edits": False, "settle": False, "structure": False, "second_pass": False}

    place_names: bool = True
    """Add the place name burned into the frames to scene descriptions."""
    event_windows: bool = False
    """Add the time of the event to open answers that cite no time."""
    windows_file: Path | None = None
    """A CSV of `video_id`, `start` and `end`. Without one, a video's window is the system's own localisation."""
    window_tasks: tuple[Literal["open_qa", "video_summarization", "bcq_openended", "mcq_openended"], ...] = (
        "open_qa",
        "video_summarization",
    )
    """The tasks whose answers are given the window."""
    validate_edits: bool = True
    """Try each edit, and each of the three steps below, on validation first. Leave it out if it does not help."""
    settle: bool = True
    """Where answers to the same closed question contradict each other, all take the likeliest outcome."""
    structure: bool = False
    """Make each clip's closed answers fit the board's stated structure. Check that the board's rules allow this."""
    second_pass: bool = False
    """Have models answer each open question again, given the system's other answers about the clip."""
