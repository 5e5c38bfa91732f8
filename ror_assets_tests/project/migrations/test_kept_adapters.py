import json
import tarfile
from pathlib import Path

import pytest
import yaml

from ror_assets.project.config import load_project
from ror_assets.project.kept_adapters import _given, kept_adapter
from ror_assets.project.recipes import overlay


def unpacked(folder, format):
    with tarfile.open(Path(__file__).with_name(f"format_{format}.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return folder / "project"


def changed(folder, values):
    path = folder / "ror.yaml"
    path.write_text(yaml.safe_dump(overlay(yaml.safe_load(path.read_text()), values)))
    return load_project(folder)


def kept(project):
    return [name for name in ("reason", "recite") if kept_adapter(project, f"{name}_adapter")]


@pytest.mark.parametrize("format", [1, 2])
@pytest.mark.parametrize(
    ("values", "left"),
    [
        ({}, ["reason", "recite"]),
        ({"specialists": {"reason": {"training": {"epochs": 5, "lora": {"rank": 64}}}}}, ["recite"]),
        ({"traces": {"observations": 7}}, ["recite"]),
        ({"frames": {"count": 7}}, []),
    ],
)
def test_an_adapter_that_was_out_of_date_before_the_upgrade_is_not_kept(tmp_path, format, values, left):
    assert kept(changed(unpacked(tmp_path, format), values)) == left


def test_nor_is_one_whose_items_were_made_again_without_it(tmp_path):
    stamp = unpacked(tmp_path, 2) / ".ror" / "stamps" / "training_items.json"
    stamp.write_text(json.dumps(json.loads(stamp.read_text()) | {"outputs": {"tables/training_items.parquet": "new"}}))
    assert kept(load_project(tmp_path / "project")) == []


def test_an_adapter_depends_on_the_weights_that_wrote_its_traces(tmp_path):
    load_project(folder := unpacked(tmp_path, 2))
    before = _given(changed(folder, {"traces": {"style": "whole", "model": "text"}}), "reason_adapter")
    assert _given(changed(folder, {"models": {"text": {"name": "another/model"}}}), "reason_adapter") != before
