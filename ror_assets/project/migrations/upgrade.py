"""The migration. Nothing is overwritten but ror.yaml, and that comes last, so after a kill it simply runs again."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from ror_assets.errors import RorError, some
from ror_assets.files import atomic_folder, write_bytes, write_text
from ror_assets.progress import notice
from ror_assets.project.editing import Place, edited
from ror_assets.project.kept_adapters import keep_adapters
from ror_assets.project.layout import (
    BACKUPS,
    CONFIG_FILE,
    EVALUATION_FILES,
    FORMAT,
    INCIDENT_FILES,
    KEPT_FACTS,
    PAGE_PICTURES,
    RUN_LOCK,
    WHOLE_COPIES,
    Project,
)
from ror_assets.project.migrations.formats import format_of, last_run_format, note_format
from ror_assets.project.migrations.pins import pins, thinks_unannounced
from ror_assets.project.migrations.retired import retirements
from ror_assets.project.parsing import parse_project
from ror_assets.project.recipes import default_recipe, overlay, own_recipe_values
from ror_assets.project.yaml_file import parse_settings, read_text

_BACKED_UP = (CONFIG_FILE, "out", "tables", "split_ledger.parquet", *INCIDENT_FILES, *EVALUATION_FILES)
_RECIPE_COPY = f"recipe.format-{FORMAT}.yaml"


@dataclass
class _Draft:
    """ror.yaml as it will be, and what the user will be told."""

    path: Path
    text: str
    news: list[str] = field(default_factory=list)

    @property
    def values(self) -> dict[str, Any]:
        return parse_settings(self.path, self.text)

    @property
    def project(self) -> Project:
        return parse_project(self.path, self.values)

    def change(self, changes: dict[Place, Any], news: str = "", comment: str = "") -> None:
        if changes:
            self.text = edited(self.text, changes, comment)
            self.news += filter(None, [news])


def migrate(path: Path) -> None:
    """Bring the project of this ror.yaml up to today's format, if it is not there."""
    if format_of(path, parse_settings(path, read_text(path))) == FORMAT:
        return
    with FileLock(path.parent / RUN_LOCK, is_singleton=True):
        draft = _Draft(path, read_text(path))
        if (format := format_of(path, draft.values)) < FORMAT:
            _migrate(draft, format)


def _migrate(draft: _Draft, format: int) -> None:
    root, ran_as = draft.path.parent, last_run_format(draft.path.parent)
    backup = root / BACKUPS / f"format-{format}"
    draft.change({("format",): FORMAT})
    shipped, own = _retire_settings(draft)
    project = draft.project
    if ran_as not in (None, str(FORMAT)) or backup.is_dir():
        _pin_values(draft, format, shipped, own)
        project = draft.project
        _back_up(root, backup)
        if ran_as == str(format):
            _keep_work(project, draft.news)
            _keep_facts(draft, format)
        draft.news += _what_will_run(project, format)
        draft.news.append(f"The earlier ror.yaml, reports and tables are in {backup}. CHANGELOG.md says what is new.")
    message = "\n  - ".join([f"This project was in format {format}, and is now in format {FORMAT}.", *draft.news])
    if backup.is_dir():
        write_text(backup / "what-changed.txt", f"{message}\n")
    write_text(draft.path, draft.text)
    note_format(root)
    notice(message)


def _retire_settings(draft: _Draft) -> tuple[str | None, dict[str, Any]]:
    """Gives the shipped recipe that the project extends, if any, and all that the user has set on top of it."""
    root = draft.path.parent
    shipped, recipe = own_recipe_values(str(draft.values.get("recipe") or default_recipe()), root)
    if retired := list(retirements(recipe)):
        # Other projects, on another release, may share the user's recipe files.
        copy = _Draft(root / _RECIPE_COPY, yaml.safe_dump({"extends": shipped} | recipe, sort_keys=False), draft.news)
        for changes, news in retired:
            copy.change(changes, news)
        write_text(copy.path, copy.text)
        draft.change({("recipe",): _RECIPE_COPY}, f"Your recipe is untouched. The project follows a copy, {copy.path}.")
        recipe = copy.values
    for changes, news in retirements(draft.values):
        draft.change(changes, news)
    return shipped, overlay(recipe, draft.values)


def _pin_values(draft: _Draft, format: int, shipped: str | None, own: dict[str, Any]) -> None:
    project = draft.project
    if project.adapters.is_dir() or project.stores.replies.is_dir():
        kept = pins(project, format, shipped, own)
        draft.change(
            kept,
            f"ror.yaml now states the values that its adapters and stored replies were made with: "
            f"{some(['.'.join(place) for place in kept], 4)}. To take today's, which measure better, delete the lines "
            "marked `kept`. `ror plan` then says what training again will cost.",
            comment=f"kept from format {format}",
        )
    if format == 1:
        tuned = sorted({one.model for one in project.recipe.specialists.values()})
        wrong = [key for key in tuned if thinks_unannounced(project.recipe.models[key])]
        draft.change(
            {("models", key, "server", "thinking"): "optional" for key in wrong},
            f"The stored replies of {some(wrong, 4)} came after two think blocks, and will be asked again.",
        )


def _back_up(root: Path, backup: Path) -> None:
    """Without the pictures of people, which retention could not reach there."""

    def pictures(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(folder, name) in (root / PAGE_PICTURES, root / WHOLE_COPIES)]

    if not backup.is_dir():
        with atomic_folder(backup) as folder:
            for name in (name for name in _BACKED_UP if (root / name).exists()):
                if (root / name).is_dir():
                    shutil.copytree(root / name, folder / name, ignore=pictures)
                else:
                    shutil.copy2(root / name, folder / name)


def _keep_work(project: Project, news: list[str]) -> None:
    if project.table("score_history").exists() and not project.score_history.exists():
        write_bytes(project.score_history, project.table("score_history").read_bytes())
    kept, outdated = keep_adapters(project)
    if outdated:
        news.append(f"The next run trains these, whose settings or items had changed before: {some(outdated, 4)}.")
    if kept:
        news.append(f"Nothing is trained again until its annotations or settings change: {some(kept, 4)}.")


def _keep_facts(draft: _Draft, format: int) -> None:
    """By each video's content, so that a video which is replaced gets its own."""
    import pyarrow as pa

    from ror_assets.tables import read_table, write_table

    project = draft.project
    if not project.stores.replies.is_dir():
        return
    with suppress(RorError, FileNotFoundError):
        videos, facts = read_table(project.table("videos")), read_table(project.table("video_facts"))
        digests = dict(zip(videos["video_id"].to_pylist(), videos["digest"].to_pylist(), strict=True))
        # Two names of one video have the same facts.
        names = set({digest: name for name, digest in digests.items()}.values())
        facts = facts.filter(pa.array([name in names for name in facts["video_id"].to_pylist()], pa.bool_()))
        keys = pa.array([digests[name] for name in facts["video_id"].to_pylist()], pa.string())
        write_table(project.root / KEPT_FACTS, facts.set_column(facts.schema.names.index("video_id"), "video_id", keys))
        draft.change(
            {("facts", "kept"): KEPT_FACTS},
            "Models are shown the facts that their stored replies rest on, until you delete `facts.kept`.",
            comment=f"kept from format {format}",
        )


def _what_will_run(project: Project, format: int) -> list[str]:
    recipe, news = project.recipe, []
    if project.inputs.incident_videos and recipe.incidents.method == "perception":
        how = "from measurements, which find far more than captions did" if format == 1 else "with fewer false alarms"
        news.append(f"The next run finds the incidents again, {how}. People's verdicts and corrections stay.")
    if project.inputs.annotations and recipe.uses_facts:
        news.append("The next run measures the videos' facts, for the observer and the checks.")
    if project.inputs.annotations and project.inputs.find_groups:
        news.append("Cuts and copies of one recording that lie in several splits will be kept in one of them only.")
    return news
