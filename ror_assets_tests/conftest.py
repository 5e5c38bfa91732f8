import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from ror_assets.cli.main import main


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("run `make test-cuda` on a machine with an NVIDIA GPU")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data."""
    if not os.environ.get("ROR_TEST_DATA"):
        pytest.skip("set ROR_TEST_DATA to the folder of real data to run this test")
    return Path(os.environ["ROR_TEST_DATA"]).resolve()


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def ror(monkeypatch, capsys):
    """Run the command line in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["ror", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    from playwright.sync_api import sync_playwright

    program = shutil.which(request.param) or shutil.which(f"{request.param}-esr")
    if not program:
        pytest.skip(f"install {request.param.title()} to run this test")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
    # By this channel Playwright drives an ordinary Firefox. It would wait for ever on a page that Back finds in memory.
    firefox = {"channel": "moz-firefox", "firefox_user_prefs": {"browser.sessionhistory.max_total_viewers": 0}}
    options = {"chromium": {"args": quiet}, "firefox": firefox}[request.param]
    with sync_playwright() as playwright:
        launched = playwright[request.param].launch(executable_path=program, **options)
        yield launched
        launched.close()
