"""Tries a recipe that the user did not choose, before a long run rests on it."""

from collections.abc import Sequence

from ror_assets.defs.lineage.graph import Node
from ror_assets.defs.lineage.stamps import read_stamp
from ror_assets.errors import RorError
from ror_assets.progress import notice
from ror_assets.project.layout import Project
from ror_assets.project.recipes import GPU_RECIPE, default_recipe


def try_the_gpu_first(project: Project, needed: Sequence[Node]) -> None:
    """A GPU of 24 GB selects its recipe unasked, so a step that this project has never made is tried on one clip."""
    untried = any(node.gpus and not read_stamp(project, node.name) for node in needed)
    if untried and project.recipe_name == GPU_RECIPE and default_recipe() == GPU_RECIPE:
        from ror_assets.defs.trying import Trying

        notice(f"{GPU_RECIPE} has not made these steps here before, so each model is first tried on one clip.")
        diagnoses = Trying(project, [node.name for node in needed]).diagnoses()
        if failed := [one.message for one in diagnoses if one.level == "error"]:
            raise RorError("\n".join([*failed, "`ror doctor` says what to lower. `recipe: cpu` needs no GPU."]))
