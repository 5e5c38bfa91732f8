"""A loaded project, and where its files live."""

from dataclasses import dataclass
from pathlib import Path

from ror_assets.files import expanded
from ror_assets.project.settings.inputs import Inputs
from ror_assets.project.settings.recipe import Recipe
from ror_assets.project.stores import Stores

CONFIG_FILE = "ror.yaml"
BACKUPS = "backups"
INCIDENT_FILES = ("reports.csv", "index.html", "events.csv")
INCIDENT_LOG = "incident_log"
PAGE_PICTURES, WHOLE_COPIES = "out/evidence", "out/playable"
"""What `index.html` shows. The second holds the unblurred videos of a page of format 1 or 2."""
STATE = ".ror"
KEPT_FACTS = "kept_facts.parquet"
RUN_LOCK = f"{STATE}/locks/run.lock"
WATCH_LOCK = f"{STATE}/locks/watch.lock"
EVALUATION_FILES = ("report.html", "metrics.json", "submissions")
FORMAT_FILE = ".ror-format"
FORMAT = 3
"""The version of everything that a project folder stores."""


@dataclass(frozen=True)
class Project:
    root: Path
    inputs: Inputs
    """With absolute paths."""
    recipe: Recipe
    recipe_name: str
    beside: "Project | None" = None
    """For a trial or a rehearsal, the project whose inputs and settings it borrows."""

    def table(self, asset: str) -> Path:
        return self.root / "tables" / f"{asset}.parquet"

    @property
    def facts_file(self) -> Path | None:
        file = self.recipe.facts.file
        return file and self.root / expanded(file)

    @property
    def ledger(self) -> Path:
        """Where each video was placed. Unlike the tables, it cannot be computed again."""
        return self.root / "split_ledger.parquet"

    @property
    def clip_ledger(self) -> Path:
        """The id that each clip was given."""
        return self.root / "clip_ledger.parquet"

    @property
    def score_history(self) -> Path:
        """Each night's scores, which cannot be computed again."""
        return self.root / "score_history.parquet"

    @property
    def out(self) -> Path:
        return self.root / "out"

    @property
    def adapters(self) -> Path:
        return self.root / "adapters"

    @property
    def mlflow(self) -> Path:
        return self.root / "mlflow"

    @property
    def review(self) -> Path:
        return self.root / "review"

    @property
    def trials(self) -> Path:
        """Holds a project for each `ror run --limit N`."""
        return self.root / "trials"

    @property
    def stores(self) -> Stores:
        return Stores(self.root / "stores", self.recipe.stores)

    @property
    def state(self) -> Path:
        """Stamps, locks and Dagster's own records."""
        return self.root / STATE

    @property
    def own_paths(self) -> list[Path]:
        """Everything that `ror` writes."""
        folders = [self.out, self.adapters, self.mlflow, self.review, self.stores.root, self.state, self.ledger]
        names = ("tables", INCIDENT_LOG, *INCIDENT_FILES, CONFIG_FILE, BACKUPS, FORMAT_FILE, KEPT_FACTS)
        folders += [self.trials, *(self.beside.own_paths if self.beside else [])]
        evaluation = EVALUATION_FILES if self.recipe.evaluate.models else ()
        return [*folders, self.clip_ledger, self.score_history, *(self.root / name for name in (*names, *evaluation))]
