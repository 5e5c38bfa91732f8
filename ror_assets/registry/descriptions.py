"""What MLflow's pages say of the registered system and its versions."""

from collections.abc import Mapping
from pathlib import Path

from ror_assets.reasoning.system import System
from ror_assets.registry.tracking import Registry

_ABOUT = (
    "Answers questions about a traffic video. A version holds the specialists' adapters, the routing table and the "
    "judge's calibration. The alias `champion` marks the version that `ror ask` uses."
)
_SCORED = {"": "this system", "base/": "its untuned base", "blind/": "the blind baseline, which sees no video"}


def describe(registry: Registry, name: str, version: int, system: System, metrics: Mapping[str, float]) -> None:
    """`metrics` holds the baselines' under `base/` and `blind/`. A description that a person wrote stays."""
    client, number = registry.client, str(version)
    metric = "leaderboard_mean" if "leaderboard_mean" in metrics else "mean"
    scores = {prefix: f"{metrics[prefix + metric]:.3f}" for prefix in _SCORED if prefix + metric in metrics}
    for prefix, score in scores.items():
        client.set_model_version_tag(name, number, f"{prefix.replace('/', '_')}score", score)
    if not client.get_model_version(name, number).description:
        listed = "; ".join(f"{score} for {_SCORED[prefix]}" for prefix, score in scores.items())
        scored = (
            f"Holdout {metric.replace('_', ' ')}: {listed}." if scores else "It has no score: the holdout is empty."
        )
        specialists = ", ".join(f"`{one.name}` on {Path(one.model.name).name}" for one in system.specialists)
        client.update_model_version(name, number, f"{scored} Specialists: {specialists}.")
    if not client.get_registered_model(name).description:
        client.update_registered_model(name, _ABOUT)
