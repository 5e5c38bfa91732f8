import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from ror_assets.vlm.local import kernels


def is_faulty(monkeypatch, fla, triton):
    monkeypatch.setattr(kernels, "find_spec", lambda name: name)
    monkeypatch.setattr(kernels, "version", {"fla-core": fla, "triton": triton}.get)
    return kernels.faulty_on_hopper()


@pytest.mark.parametrize(
    ("fla", "triton", "faulty"),
    [("0.4.0", "3.7.1", True), ("0.6.2", "3.4.0", True), ("0.6.2", "3.7.0", True), ("0.6.2", "3.3.1", False)],
)
def test_kernels_whose_backward_pass_fails_on_an_h100_are_told(monkeypatch, fla, triton, faulty):
    assert is_faulty(monkeypatch, fla, triton) == faulty


def test_the_floors_allow_no_such_kernels(monkeypatch):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    floors = (next(iter(Requirement(one).specifier)).version for one in project["optional-dependencies"]["kernels"])
    assert not is_faulty(monkeypatch, *floors)
