from pathlib import Path

import pytest

from ror_assets.reasoning.training.adapters import CONFIG, WEIGHTS, Adapter, Loss, read_adapter, write_record
from ror_assets.registry.adapters import log_adapter
from ror_assets.registry.tracking import Registry


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        return Registry(tmp_path_factory.mktemp("mlflow"))


def adapter_in(folder, weights, steps=3):
    adapter = Adapter(
        path=folder,
        base_model="tiny",
        recipe={"training": {"lora": {"rank": 4}}, "seed": 7},
        data_digest="abc",
        transformers_version="5.27.1",
        clips=2,
        targets=24,
        train_loss=tuple(Loss(step, 1 / step) for step in range(1, steps + 1)),
        validation_loss=(Loss(0, 2.0), Loss(steps, 0.5)),
        logit_change=0.25,
        shared_prefix=True,
    )
    write_record(adapter, folder)
    (folder / CONFIG).write_text("{}")
    (folder / WEIGHTS).write_text(weights)
    return adapter


def test_a_version_carries_the_recipe_the_data_hash_the_curves_and_the_files(registry, tmp_path):
    adapter = adapter_in(tmp_path / "adapter", "w", steps=1200)
    number = log_adapter(registry, "reason", adapter, {"frames": {"count": 8}}, {"specialist": "reason"})

    version = registry.client.get_model_version("reason", number)
    run = registry.client.get_run(version.run_id)
    assert version.tags.items() >= {"data_digest": "abc", "specialist": "reason"}.items()
    assert run.data.params.items() >= {"training.lora.rank": "4", "seed": "7"}.items()
    assert (run.info.status, run.data.metrics["validation_loss"]) == ("FINISHED", 0.5)
    assert len(registry.client.get_metric_history(version.run_id, "train_loss")) == 1200
    files = Path(registry.client.download_artifacts(version.run_id, "", str(tmp_path)))
    assert '"count": 8' in (files / "recipe.json").read_text()
    assert read_adapter(files / "adapter") == adapter


def test_only_a_changed_adapter_makes_a_new_version(registry, tmp_path):
    first, second = adapter_in(tmp_path / "first", "1"), adapter_in(tmp_path / "second", "2")
    assert [log_adapter(registry, "recite", adapter, {}) for adapter in (first, first, second, first)] == [1, 1, 2, 1]
    assert len(registry.client.search_runs([registry.experiment_id], "run_name = 'recite'")) == 2
