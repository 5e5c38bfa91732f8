import pytest

from ror_assets.dataset.canonical import canonicalise
from ror_assets.dataset.intake import read_annotations


@pytest.fixture(scope="session")
def tar_raw(shared):
    return read_annotations(shared / "tar/train")


@pytest.fixture(scope="session")
def tar_items(tar_raw):
    return canonicalise(tar_raw, {})
