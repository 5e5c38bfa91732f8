"""What MLflow's pages say of the registered system and its versions."""

import re
from collections.abc import Mapping
from pathlib import Path

from ror_assets.reasoning.specialists.models import Untuned
from ror_assets.reasoning.system import System
from ror_assets.registry.tracking import Registry

_ABOUT = (
    "Answers questions about a traffic video. A version holds the specialists' adapters, the routing table and the "
    "judge's calibration. The alias `champion` marks the version that `ror ask` uses."
)
_SCORED = {"": "this system", "base/": "its untuned base", "blind/": "the blind baseline, which sees no video"}
_SCORES = re.compile(r"Holdout [a-z ]+: (?:-?\d\.\d+ for [a-z ,]+(?:; )?)+\.|It has no score: the holdout is empty\.")


def describe(registry: Registry, name: str, version: int, system: System, metrics: Mapping[str, float]) -> None:
    """`metrics` holds the baselines' under `base/` and `blind/`. They replace any earlier scores, wherever those show.

    What a person wrote in a description stays.
    """
    client, number = registry.client, str(version)
    metric = "leaderboard_mean" if "leaderboard_mean" in metrics else "mean"
    scores = {prefix: f"{metrics[prefix + metric]:.3f}" for prefix in _SCORED if prefix + metric in metrics}
    described = client.get_model_version(name, number)
    for key, value in metrics.items():
        client.log_metric(described.run_id, key, value)
    for prefix in _SCORED:
        tag = f"{prefix.replace('/', '_')}score"
        if prefix in scores:
            client.set_model_version_tag(name, number, tag, scores[prefix])
        elif tag in described.tags:
            client.delete_model_version_tag(name, number, tag)
    listed = "; ".join(f"{score} for {_SCORED[prefix]}" for prefix, score in scores.items())
    scored = f"Holdout {metric.replace('_', ' ')}: {listed}." if scores else "It has no score: the holdout is empty."
    specialists = ", ".join(
        f"`{one.name}` on {Path(one.model.name).name}" if isinstance(one, Untuned) else f"`{one.name}`"
        for one in system.specialists
    )
    text = _SCORES.sub(scored, described.description or "") or f"{scored} Specialists: {specialists}."
    client.update_model_version(name, number, text)
    if not client.get_registered_model(name).description:
        client.update_registered_model(name, _ABOUT)
