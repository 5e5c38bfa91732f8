"""A whole system as one version in MLflow: its adapters, its recipe, its routing table and the judge's calibration."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import from_json

from ror_assets.errors import RorError
from ror_assets.files import atomic_folder, digest, expanded, file_digest, folder_digest, write_json
from ror_assets.project.layout import CONFIG_FILE, FORMAT, Project
from ror_assets.project.settings.section import STORED
from ror_assets.reasoning.system import System
from ror_assets.registry.champions import champion_version
from ror_assets.registry.descriptions import describe
from ror_assets.registry.model_folders import relocated
from ror_assets.registry.promotion import WITHHELD
from ror_assets.registry.tracking import Registry, is_on_a_server
from ror_assets.registry.upgrades import upgraded
from ror_assets.registry.wheel import PRODUCT, wheel_name, write_wheel

_ARTIFACT = "system"
_BUNDLE = "bundle"
_WHEELS = "wheels"
_MANIFEST = "system.json"


class NoChampionError(RorError):
    pass


class DeletedError(RorError):
    """A version's files are no longer in MLflow."""


@dataclass(frozen=True)
class Registered:
    name: str
    version: int


@dataclass(frozen=True)
class Manifest:
    format: int
    system: System
    seen: dict[str, str]
    """The content hash, by video id, of each video that it was trained or calibrated on."""
    project: str = ""
    """The folder that it was registered from. The models' folders in it are found again after a move."""


@dataclass(frozen=True)
class Bundle:
    """A registered system's files on this machine."""

    folder: Path
    manifest: Manifest


_MANIFEST_CODEC = TypeAdapter(Manifest)


def register_system(
    registry: Registry,
    project: Project,
    system: System,
    seen: Mapping[str, str],
    metrics: Mapping[str, float],
    tags: Mapping[str, str],
) -> Registered:
    """Registering the same system again adds no version."""
    name, manifest = project.recipe.promotion.name, Manifest(FORMAT, system, dict(seen), str(project.root))
    labels = {**tags, "system_digest": _digest(Bundle(project.root, manifest), project), "data_digest": digest(seen)}
    with registry.lock:
        if number := _same_version(registry, project, labels):
            describe(registry, name, number, system, metrics)
            return Registered(name, number)
        tried = (run.data.tags for run in registry.runs(name))
        same: dict[str, str] = next(
            (tags for tags in tried if tags.get("system_digest") == labels["system_digest"]), {}
        )
        labels |= {WITHHELD: "true"} if same.get(WITHHELD) == "true" else {}
        with registry.run(name, labels) as run_id, tempfile.TemporaryDirectory() as scratch:
            registry.client.log_dict(run_id, project.recipe.model_dump(mode="json"), "recipe.json")
            registry.client.log_artifacts(run_id, str(_save_model(Path(scratch), project.root, manifest)), _ARTIFACT)
            number = registry.add_version(name, run_id, _ARTIFACT, labels)
        describe(registry, name, number, system, metrics)
    return Registered(name, number)


def _digest(bundle: Bundle, project: Project) -> str:
    system = bundle.manifest.system
    files = [bundle.folder / name for specialist in system.specialists for name in specialist.files]
    weights = [folder_digest(path) if path.is_dir() else file_digest(path) for path in files]
    return digest(relocated(system, project.root, Path()).output_settings(), bundle.manifest.seen, weights)


def _same_version(registry: Registry, project: Project, labels: Mapping[str, str]) -> int | None:
    name, wanted = project.recipe.promotion.name, labels["system_digest"]
    versions = {int(version.version): version.tags for version in registry.versions(name) if registry.is_whole(version)}
    if found := next((number for number, tags in versions.items() if tags.get("system_digest") == wanted), None):
        return found
    # An earlier release hashed fewer fields, and absolute paths. So a version with the same data is hashed anew.
    same_data = {key: value for key, value in labels.items() if key.endswith("data_digest")}
    for number in (number for number, tags in versions.items() if same_data.items() <= tags.items()):
        if _digest(fetch_system(registry, Registered(name, number), project), project) == wanted:
            return number
    return None


def _save_model(scratch: Path, root: Path, manifest: Manifest) -> Path:
    import mlflow.pyfunc

    for specialist in manifest.system.specialists:
        specialist.save(root, scratch / _BUNDLE)
    write_json(scratch / _BUNDLE / _MANIFEST, manifest)
    # This package is on no index. Its name alone would have MLflow install whatever else bears it.
    # So its wheel comes too.
    product = [f"{_WHEELS}/{wheel_name()}", f"{PRODUCT}=={metadata.version(PRODUCT)}"]
    needs = [requirement for requirement in metadata.requires(PRODUCT) or [] if "extra ==" not in requirement]
    mlflow.pyfunc.save_model(
        scratch / _ARTIFACT,
        loader_module="ror_assets.registry.pyfunc",
        data_path=str(scratch / _BUNDLE),
        pip_requirements=[*product, *needs],
        model_config={"keep_loaded": True},
    )
    write_wheel(scratch / _ARTIFACT / _WHEELS)
    return scratch / _ARTIFACT


def fetch_system(registry: Registry, registered: Registered, project: Project) -> Bundle:
    """The version's files, downloaded into the project's stores once."""
    version = registry.version(registered.name, registered.version)
    if version is None or (run := registry.run_of(version)) is None:
        raise DeletedError(
            f"Version {registered.version} of `{registered.name}`, or its run, was deleted in MLflow. `ror run` "
            "registers the project's system again, and `ror promote --force` or `ror rollback` replaces a champion."
        )
    folder = project.stores.root / "systems" / digest(version.run_id)[:16]
    if not folder.exists():
        with atomic_folder(folder) as draft:
            fetched = registry.files_of(run).download_artifacts(f"{_ARTIFACT}/data/{_BUNDLE}", str(draft))
            Path(fetched).rename(draft / _BUNDLE)
    bundle = open_bundle(folder / _BUNDLE)
    file = project.table("caption_facts") if project.recipe.facts.captions else project.recipe.facts.file
    if not file:
        return bundle
    # The user's own facts are about this project's videos, and so no part of a stored system.
    system = bundle.manifest.system
    facts = system.facts.model_copy(update={"file": project.root / expanded(file)})
    return replace(bundle, manifest=replace(bundle.manifest, system=system.model_copy(update={"facts": facts})))


def fetch_champion(project: Project) -> Bundle:
    name = project.recipe.promotion.name
    if is_on_a_server() or (project.mlflow / "mlflow.db").exists():
        with Registry(project.mlflow) as registry:
            if version := champion_version(registry, name):
                return fetch_system(registry, Registered(name, version), project)
    raise NoChampionError(f"`{name}` has no champion yet. Run `ror promote` first.")


def open_bundle(folder: Path) -> Bundle:
    home = next((parent for parent in folder.resolve().parents if (parent / CONFIG_FILE).is_file()), None)
    try:
        stored = from_json((folder / _MANIFEST).read_bytes())
        manifest = _MANIFEST_CODEC.validate_python(upgraded(stored, home), context=STORED)
    except (ValueError, KeyError, TypeError):
        manifest = None
    if manifest is None or manifest.format > FORMAT:
        raise RorError(f"{folder / _MANIFEST} is damaged, or was written by a newer release. Upgrade reason-or-recite.")
    if home and manifest.project:
        manifest = replace(manifest, system=relocated(manifest.system, Path(manifest.project), home, only_found=True))
    return Bundle(folder, manifest)
