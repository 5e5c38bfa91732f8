"""The moves that a person asks for, which may overrule what an unattended promotion would not."""

from ror_assets.defs.instance import open_instance
from ror_assets.defs.launch import bring_up_to_date, one_run_at_a_time
from ror_assets.defs.operations.observing import DECISION_FILE, publish
from ror_assets.project.layout import Project
from ror_assets.registry.promotion import Decision, approve, force, read_decision, reconsider, roll_back
from ror_assets.registry.tracking import Registry


def promote_system(project: Project, forced: bool) -> Decision:
    name = project.recipe.promotion.name

    def decide() -> Decision:
        bring_up_to_date(project, ["champion"])
        return read_decision(project.out / DECISION_FILE)

    with one_run_at_a_time(project.root):
        decision = decide()
        with Registry(project.mlflow) as registry:
            # With no videos behind it, it was withheld for having been rolled back, and has not been compared.
            if decision.outcome == "withheld" and not decision.holdout:
                reconsider(registry, name, decision.version)
                decision = decide()
            if decision.outcome == "withheld":
                return _published(project, approve(registry, name, decision))
            if forced and decision.outcome == "refused":
                return _published(project, force(registry, name, decision))
            return decision


def roll_back_system(project: Project) -> Decision:
    with Registry(project.mlflow) as registry:
        return _published(project, roll_back(registry, project.recipe.promotion.name))


def _published(project: Project, decision: Decision) -> Decision:
    with open_instance(project) as instance:
        publish(project, instance, decision)
    return decision
