from pathlib import Path

from ror_assets.cli.output import JsonFlag, ProjectOption


def rollback(project: ProjectOption = Path(), as_json: JsonFlag = False) -> None:
    """Undo the champion's latest move."""
    from ror_assets.cli.results import show_decision
    from ror_assets.project.config import load_project
    from ror_assets.registry.promotion import roll_back
    from ror_assets.registry.tracking import Registry

    loaded = load_project(project)
    with Registry(loaded.mlflow) as registry:
        show_decision(roll_back(registry, loaded.recipe.promotion.name), as_json)
