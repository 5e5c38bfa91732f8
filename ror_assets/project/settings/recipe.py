"""A recipe: which model plays which role, and with what settings."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeInt, StringConstraints

from ror_assets.project.settings.answering import CHECKED, OBSERVE, AnsweringSettings, GroundingSettings, JudgeSettings
from ror_assets.project.settings.data import AuditSettings, SplitSettings
from ror_assets.project.settings.evaluate import EvaluateSettings
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.incidents import IncidentSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.settings.operations import AutomationSettings, ExecutionSettings, PromotionSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.settings.scoring import ScoringSettings
from ror_assets.project.settings.section import Section
from ror_assets.project.settings.stores import StoreSettings
from ror_assets.project.settings.traces import TraceSettings
from ror_assets.project.settings.training import SpecialistSettings

# A specialist's name becomes part of asset, table and registry names.
SpecialistName = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


class Recipe(Section):
    seed: NonNegativeInt = 0
    """Seeds the splits, training, sampling and resampling."""
    models: dict[str, ModelSettings]
    """The models, under the keys that roles refer to."""
    frames: FrameSettings = FrameSettings()
    audit: AuditSettings = AuditSettings()
    splits: SplitSettings = SplitSettings()
    traces: TraceSettings = TraceSettings()
    specialists: dict[SpecialistName, SpecialistSettings] = Field(min_length=1)
    """The specialists by name. `off` in place of one removes it."""
    refit: bool = False
    """Train each specialist again on all annotated videos, for the submission alone."""
    answering: AnsweringSettings = AnsweringSettings()
    judge: JudgeSettings
    grounding: GroundingSettings = GroundingSettings()
    scoring: ScoringSettings = ScoringSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    incidents: IncidentSettings = IncidentSettings()
    promotion: PromotionSettings = PromotionSettings()
    automation: AutomationSettings = AutomationSettings()
    execution: ExecutionSettings = ExecutionSettings()
    stores: StoreSettings = StoreSettings()
    perception: PerceptionSettings = PerceptionSettings()
    facts: FactSettings = FactSettings()
    observer: bool = True
    """Add the specialist `observe`, which answers from the measured facts."""
    own_specialists: dict[SpecialistName, Path] = Field(default_factory=dict)
    """Specialists of your own kind, by name: for each, a Python file that defines one `Specialist`."""
    prompts: Path | None = None
    """A folder of your own prompts for the specialists: a system prompt, templates and worked examples."""
    variants: Path | None = None
    """A YAML file of named variants, or a grid, that are scored beside the other systems."""

    @property
    def is_evaluation(self) -> bool:
        """Whether models answer all the questions as they are, with no splits, training or judge."""
        return bool(self.evaluate.models)

    @property
    def contenders(self) -> dict[str, SpecialistSettings]:
        """The specialists whose answers can be submitted. A blind one is a baseline, unless all are blind."""
        return {name: one for name, one in self.specialists.items() if one.sees_video} or self.specialists

    @property
    def contender_names(self) -> list[str]:
        """The tuned contenders, the observer, and the user's own."""
        return [*self.contenders, *([OBSERVE] if self.observer else []), *self.own_specialists]

    @property
    def uses_facts(self) -> bool:
        """Whether any stage of the first job needs `video_facts`."""
        sees_facts = {self.traces.sees, self.audit.sees} != {"frames"}
        return self.answers_from_facts or sees_facts or self.traces.needs_checker or self.audit.against_facts

    @property
    def answers_from_facts(self) -> bool:
        """Whether a video must be measured before the system can answer about it."""
        sights = {self.judge.sees, *(specialist.sees for specialist in self.specialists.values())}
        return self.observer or self.judge.policy == CHECKED or sights != {"frames"}
