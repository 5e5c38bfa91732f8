"""The project's MLflow runs and model registry."""

import os
import sqlite3
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import unquote, urlsplit

from filelock import FileLock

from ror_assets.databases import is_damaged
from ror_assets.errors import RorError
from ror_assets.files import atomic_file, write_text

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run
    from mlflow.entities.model_registry import ModelVersion, RegisteredModel
    from mlflow.store.artifact.artifact_repo import ArtifactRepository

EXPERIMENT = "reason-or-recite"

_MARK = "registry.id"
# Without this tag, MLflow opens the experiment on its pages for LLM traces, which stay empty.
_TRAINING_PAGES = {"mlflow.experimentKind": "custom_model_development"}
_COLUMNS_WITH_PATHS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


class Registry:
    """SQLite and artifacts in `folder`, or the server that MLFLOW_TRACKING_URI names.

    Everything goes through `client`, so MLflow's active run, experiment and URIs stay as the caller had them.
    In a `with` block, MLflow's failures, such as a server that goes away, become RorError.
    """

    def __init__(self, folder: Path) -> None:
        from mlflow.exceptions import MlflowException

        self.folder = folder.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.lock = FileLock(self.folder / "registry.lock", is_singleton=True)
        """Hold this between looking something up and creating it. It is re-entrant."""
        self.mark = folder / _MARK
        """Differs for each database made here. Version numbers from an earlier one mean nothing."""
        server = _server_address()
        self._database = None if server else self.folder / "mlflow.db"
        self.tracking_uri = server or _sqlite_uri(self.folder / "mlflow.db")
        try:
            with self.lock:
                missing = self._database if self._database and not self._database.exists() else None
                if missing or not self.mark.exists():
                    write_text(self.mark, uuid.uuid4().hex)
                if missing:
                    _create_database(missing)
                elif self._database:
                    _check_database(self._database)
                self.client = _client(self.tracking_uri)
                self.experiment_id = self._open_experiment()
        except MlflowException as error:
            fix = "Restore it, or remove its folder." if self._database else "Correct the variable, or unset it."
            raise RorError(f"MLflow cannot open {self._place} ({error.error_code}). {fix}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        from mlflow.exceptions import MlflowException

        if isinstance(error, MlflowException):
            raise RorError(
                f"MLflow failed on {self._place}: {error.message}\nOnce it works again, repeat the command."
            ) from error

    @property
    def _place(self) -> object:
        # The address is not quoted, as it may hold a password.
        return self._database or "the store that MLFLOW_TRACKING_URI names"

    @contextmanager
    def run(self, name: str, tags: Mapping[str, str]) -> Iterator[str]:
        """Yield the id of a new run, which ends with the block."""
        run_id = self.client.create_run(self.experiment_id, run_name=name, tags=dict(tags)).info.run_id
        status = "FAILED"
        try:
            yield run_id
            status = "FINISHED"
        finally:
            # With a server, MLflow prints the run's address.
            with redirect_stdout(sys.stderr):
                self.client.set_terminated(run_id, status)

    def model(self, name: str) -> "RegisteredModel | None":
        with _unless_deleted():
            return self.client.get_registered_model(name)
        return None

    def version(self, name: str, number: int) -> "ModelVersion | None":
        with _unless_deleted():
            return self.client.get_model_version(name, str(number))
        return None

    def run_of(self, version: "ModelVersion") -> "Run | None":
        """The run that holds its files. A deleted one keeps them until `mlflow gc`, and then there is none."""
        with _unless_deleted():
            return self.client.get_run(version.run_id) if version.run_id else None
        return None

    def files_of(self, run: "Run") -> "ArtifactRepository":
        """The client remembers a run's folder by its id, which a copy of the project shares with the original."""
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        return get_artifact_repository(run.info.artifact_uri, tracking_uri=self.tracking_uri)

    def is_whole(self, version: "ModelVersion | None") -> bool:
        """Whether neither it nor its run has been deleted."""
        run = version and self.run_of(version)
        return bool(run and run.info.lifecycle_stage == "active")

    def runs(self, name: str) -> list["Run"]:
        """The runs of this name, with those that were deleted. It must hold no quote."""
        from mlflow.entities import ViewType

        found, token = [], None
        while True:
            query = f"attributes.run_name = '{name}'"
            found += (page := self.client.search_runs([self.experiment_id], query, ViewType.ALL, page_token=token))
            if not (token := page.token):
                return found

    def versions(self, name: str) -> list["ModelVersion"]:
        """The versions of a registered model, oldest first."""
        found, token = [], None
        while True:
            # Names are compared here, since MLflow's filters cannot quote every name.
            page = self.client.search_model_versions(page_token=token)
            found += [version for version in page if version.name == name]
            if not (token := page.token):
                return sorted(found, key=lambda version: int(version.version))

    def add_version(self, name: str, run_id: str, artifact_path: str, tags: Mapping[str, str]) -> int:
        """Register one of a run's artifact folders as the next version of the model `name`."""
        from mlflow.exceptions import MlflowException

        try:
            self.client.create_registered_model(name)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        source = f"{self.client.get_run(run_id).info.artifact_uri}/{artifact_path}"
        return int(self.client.create_model_version(name, source, run_id, tags=dict(tags)).version)

    def _open_experiment(self) -> str:
        artifacts = (self.folder / "artifacts").as_uri() if self._database else None
        experiment = self.client.get_experiment_by_name(EXPERIMENT)
        if experiment is None:
            return self.client.create_experiment(EXPERIMENT, artifact_location=artifacts, tags=_TRAINING_PAGES)
        if experiment.lifecycle_stage == "deleted":
            self.client.restore_experiment(experiment.experiment_id)
        if self._database and artifacts and experiment.artifact_location != artifacts:
            _relocate(self._database, experiment.artifact_location, artifacts)
        return experiment.experiment_id


@contextmanager
def _unless_deleted() -> Iterator[None]:
    from mlflow.exceptions import MlflowException

    try:
        yield
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise


def is_on_a_server() -> bool:
    return bool(os.environ.get("MLFLOW_TRACKING_URI"))


def local_identity(folder: Path) -> str | None:
    """Tells the database in this folder from any other, without the seconds that importing MLflow takes."""
    database, mark = folder / "mlflow.db", folder / _MARK
    if not (database.exists() and mark.exists()):
        return None
    _check_database(database)
    return mark.read_text()


def _check_database(database: Path) -> None:
    # MLflow would try a damaged one again for minutes, and would take an emptied one for a new one.
    if is_damaged(database):
        raise RorError(
            f"{database} is damaged. Restore it from a backup, or remove {database.parent}: the next run then "
            "registers the current system again, but earlier versions and the champion are lost."
        )


def _server_address() -> str | None:
    """MLflow prints a server's address, and quotes it in errors. So a login in it moves to MLflow's own variables."""
    address = os.environ.get("MLFLOW_TRACKING_URI")
    if address and address.startswith(("http://", "https://")) and (parts := urlsplit(address)).password:
        address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        os.environ["MLFLOW_TRACKING_USERNAME"] = unquote(parts.username or "")
        os.environ["MLFLOW_TRACKING_PASSWORD"] = unquote(parts.password)
    return address


def _client(uri: str) -> "MlflowClient":
    from mlflow import MlflowClient

    return MlflowClient(tracking_uri=uri, registry_uri=uri)


def _sqlite_uri(database: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(database)).render_as_string()


def _create_database(database: Path) -> None:
    # MLflow builds its tables in many migrations, and cannot open a database in which they were cut short.
    with atomic_file(database) as draft:
        _client(_sqlite_uri(draft))


def _relocate(database: Path, old: str, new: str) -> None:
    """MLflow stores absolute paths, so a moved or copied project would go on using its old folder."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for table, column in _COLUMNS_WITH_PATHS:
            connection.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE instr({column}, :old) = 1",
                {"old": old, "new": new},
            )
