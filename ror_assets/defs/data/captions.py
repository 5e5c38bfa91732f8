"""Frame captions of the questions' videos, as facts."""

from collections.abc import Iterator

import dagster as dg

from ror_assets.defs.caption_facts import facts_from_captions
from ror_assets.defs.data.views import Sampled
from ror_assets.defs.declaring import on_gpu, version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.resources import Models, Tables
from ror_assets.perception.records import Fact
from ror_assets.project.layout import Project

GROUP = "perception"


def definitions(project: Project) -> Iterator[object]:
    recipe, settings = project.recipe, project.recipe.incidents.captions
    if not recipe.facts.captions:
        return
    own = ["own_facts"] if recipe.facts.file else []

    @dg.asset(
        deps=["frames", *own],
        code_version=version(project, settings, recipe.models[settings.model], recipe.seed),
        **on_gpu(sharded=True),
    )
    @skip_if_fresh
    def caption_facts(tables: Tables, models: Models) -> None:
        """What a model says of each few frames of the questions' videos, after any facts of your own."""
        videos = [row.video for row in tables.read_mine("frames", Sampled)]
        with models.open(settings.model) as model:
            captions = facts_from_captions(model, videos, recipe)
        tables.write(Fact, [*(fact for table in own for fact in tables.read(table, Fact)), *captions])

    yield caption_facts
