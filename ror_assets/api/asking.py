"""A session that answers questions, in a project or outside any. It measures a video as that project's reports do."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ror_assets.defs.caption_facts import facts_from_captions
from ror_assets.incidents.log.dismissals import by_camera, dismissals_in
from ror_assets.incidents.log.store import IncidentLog
from ror_assets.incidents.recordings.origins import Cameras
from ror_assets.perception.records import Fact
from ror_assets.project.layout import Project
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.settings.perception import PerceptionSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.ask.session import Champion, Session
from ror_assets.reasoning.senses import Senses, gather_facts
from ror_assets.reasoning.stages import OpenModel
from ror_assets.video.catalogue import normal
from ror_assets.video.records import Video


@contextmanager
def open_session(project: Project | None, keep_loaded: bool = False) -> Iterator[Session]:
    """With no champion, the facts alone answer. With no project, nothing is kept."""
    if project:
        with closing(_in_project(project, keep_loaded)) as session:
            yield session
        return
    with tempfile.TemporaryDirectory(prefix="ror-") as folder:
        stores = Stores(Path(folder))

        def gather(video: Video, senses: Senses, _: OpenModel) -> list[Fact]:
            return gather_facts(PerceptionSettings(), None, {video.video_id: video}, stores, senses)

        with closing(Session(gather, FactSettings(), stores, keep_loaded=keep_loaded)) as session:
            yield session


def _in_project(project: Project, keep_loaded: bool) -> Session:
    from ror_assets.registry.systems import NoChampionError, fetch_champion

    recipe, champion, cameras = project.recipe, None, Cameras.of(project)
    with suppress(NoChampionError):
        bundle = fetch_champion(project)
        champion = Champion(bundle.manifest.system, bundle.folder)
    measures = not champion or champion.system.perception or recipe.incidents.method == "perception"

    def gather(video: Video, senses: Senses, open_model: OpenModel) -> list[Fact]:
        taught = replace(cameras, dismissed=by_camera(dismissals_in(IncidentLog(project.root))))
        settings, setup = recipe.perception if measures else None, taught.setup_for(normal(video.path))
        facts = gather_facts(settings, None, {video.video_id: video}, project.stores, senses, setup)
        if not recipe.facts.captions:
            return facts
        with open_model(recipe.models[recipe.incidents.captions.model], None) as model:
            return [*facts, *facts_from_captions(model, [video], recipe)]

    reading = champion.system.facts if champion else recipe.facts
    return Session(gather, reading, project.stores, champion, keep_loaded, facts_file=project.facts_file)
