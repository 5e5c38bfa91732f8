"""A project folder, from Python. Each method imports its work late, as Dagster and MLflow take seconds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ror_assets.api.paths import PathLike, as_path
from ror_assets.errors import RorError
from ror_assets.project.config import load_project
from ror_assets.project.problems import suggest

if TYPE_CHECKING:
    import pandas as pd

    from ror_assets.api.results import RunResult
    from ror_assets.preflight.planning.plan import Plan
    from ror_assets.reasoning.ask.answer import Answer
    from ror_assets.registry.promotion import Decision


def open_project(folder: PathLike = ".") -> "ProjectFolder":
    """The project in this folder. Raises `RorError`, with all that is wrong, unless its `ror.yaml` is valid."""
    return ProjectFolder(load_project(as_path(folder)).root)


@dataclass(frozen=True)
class ProjectFolder:
    """Each call reads `ror.yaml` as it is then."""

    root: Path

    def run(self, *assets: str | Iterable[str], limit: int | None = None) -> "RunResult":
        """Bring these assets, and what they need, up to date. With none, those of a bare `ror run`.

        With a `limit`, it is a trial on that many videos, whose results land in `trials/`.
        """
        from ror_assets.api.results import result_of
        from ror_assets.defs.first_try import try_the_gpu_first
        from ror_assets.defs.launch import bring_up_to_date, one_run_at_a_time
        from ror_assets.defs.trials import run_limited

        names = _names(assets)
        if limit is not None:
            return result_of(*run_limited(load_project(self.root), names, limit))
        with one_run_at_a_time(self.root):
            project = load_project(self.root)
            return result_of(project, bring_up_to_date(project, names, first=try_the_gpu_first))

    def plan(self, *assets: str | Iterable[str]) -> "Plan":
        """What `run` would do, with its requests, tokens, time and cost. No model is loaded or asked."""
        from ror_assets.defs.rehearsal import rehearse
        from ror_assets.preflight.planning.plan import plan_from

        with rehearse(load_project(self.root), _names(assets)) as rehearsal:
            return plan_from(rehearsal)

    def table(self, name: str) -> "pd.DataFrame":
        """An asset's table as the last run left it. The paths in it are relative to the project, if they lie in it."""
        from ror_assets.tables import read_table

        tables = {path.stem: path for path in (self.root / "tables").glob("[!.]*.parquet")}
        if name not in tables:
            hint = suggest(name, sorted(tables)) if tables else ""
            raise RorError(f"{self.root} has no table `{name}`. If it is an asset, run it first. {hint}".strip())
        return read_table(tables[name]).to_pandas()

    def ask(self, video: PathLike, questions: str | Iterable[str], *, guess: bool = False) -> list["Answer"]:
        """An answer to each question about the video, in their order. With `guess`, none is "Can't tell"."""
        from ror_assets.api.asking import open_session
        from ror_assets.reasoning.typed_questions import typed_question
        from ror_assets.video.probe import probe

        project, asked = load_project(self.root), [questions] if isinstance(questions, str) else list(questions)
        items = [typed_question("", question) for question in asked]
        with open_session(project) as session:
            answers = session.ask(probe(as_path(video), fps=project.inputs.folder_fps), items, guess)
        return [replace(answer, question=question) for question, answer in zip(asked, answers, strict=True)]

    def export(self, specialist: str, out: PathLike, *, merge: bool = False) -> Path:
        """Bring a specialist's adapter up to date, and write it to a new folder in PEFT's format, with a model card.

        With `merge`, it is a whole model with the adapter merged in.
        """
        from ror_assets.defs.training.views import Trained, rounds
        from ror_assets.reasoning.training.adapters import read_adapter
        from ror_assets.reasoning.training.exporting import export_adapter
        from ror_assets.tables import read_records

        project = load_project(self.root)
        recipe, assets = project.recipe, rounds(project.recipe)[-1].adapters
        if specialist not in assets:
            raise RorError(f"{self.root} has no specialist `{specialist}`. {suggest(specialist, sorted(assets))}")
        # The card tells of today's settings, so the adapter must be theirs.
        self.run(assets[specialist])
        if not (rows := read_records(project.table(assets[specialist]), Trained)):
            raise RorError(f"`{specialist}` has no adapter, as no training video could be read. Add the videos.")
        adapter = read_adapter(project.root / rows[0].path)
        settings = recipe.specialists[specialist]
        base = (recipe.models[settings.model], project.stores) if merge else None
        export_adapter(adapter, specialist, settings, recipe.frames, as_path(out), base)
        return as_path(out)

    def promote(self, force: bool = False) -> "Decision":
        """Make the current system the champion if it passes the gate, or by `force`. A refusal raises nothing."""
        from ror_assets.defs.promoting import promote_system

        return promote_system(load_project(self.root), force)

    def rollback(self) -> "Decision":
        """Undo the champion's latest move."""
        from ror_assets.defs.promoting import roll_back_system

        return roll_back_system(load_project(self.root))


def _names(assets: Iterable[str | Iterable[str]]) -> list[str]:
    return [name for given in assets for name in ([given] if isinstance(given, str) else given)]
