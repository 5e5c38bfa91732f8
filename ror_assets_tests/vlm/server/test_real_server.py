"""The back end against `transformers serve` with real weights."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from ror_assets.dataset.intake import read_annotations
from ror_assets.project.settings.frames import FrameSettings
from ror_assets.project.settings.model import ModelSettings
from ror_assets.project.stores import Stores
from ror_assets.video.library import find_videos
from ror_assets.video.records import Clip
from ror_assets.vlm.interface import Batch, Choice, Request
from ror_assets.vlm.server.model import ServerModel

pytestmark = pytest.mark.slow

MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


def untiled_model(folder):
    """The model with a processor that does not blow each frame up into 17 tiles."""
    from huggingface_hub import snapshot_download

    weights = Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors", "*.txt", "*.jinja"]))
    for file in weights.iterdir():
        if file.name == "preprocessor_config.json":
            text = re.sub(r'"do_image_splitting":\s*true', '"do_image_splitting": false', file.read_text())
            (folder / file.name).write_text(text)
        else:
            (folder / file.name).symlink_to(file.resolve())
    return str(folder)


@pytest.fixture
def served(shared, tmp_path_factory):
    name = untiled_model(tmp_path_factory.mktemp("model"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", name, "--device", "cpu", "--dtype", "float32"]
    quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1"}
    process = subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)], env=os.environ | quiet)
    try:
        deadline = time.monotonic() + 300
        while True:
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                break
            assert process.poll() is None, "the server ended"
            assert time.monotonic() < deadline, "the server never listened"
            time.sleep(0.2)
        yield ModelSettings(name=name, server={"url": f"http://127.0.0.1:{port}/v1", "kind": "transformers"})
    finally:
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
        process.wait()


def test_street_questions_are_answered_from_frames(served, shared, tmp_path, capsys):
    items = read_annotations(shared / "street-qa" / "train")
    [video], _ = find_videos(shared / "street-qa" / "videos", [items[0].video_id])
    asked = {item.task: item.question for item in items if item.video_id == video.video_id}
    clip = Clip(video, FrameSettings(count=2, size=256))
    requests = (Request(asked["bcq"], 8), Request(asked["scene_description"], 12))

    with closing(ServerModel(served, Stores(tmp_path))) as model:
        [closed, described], [blind] = model.generate([Batch(clip, requests), Batch(None, requests[:1])])
        [[chosen]] = model.choose([Batch(clip, (Choice(asked["bcq"], ("Yes", "No")),))])

    assert re.match(r"(Yes|No)\b", closed.text)
    assert (described.finish, described.reply_tokens) == ("length", 12)
    assert closed.prompt_tokens > blind.prompt_tokens + 2 * 64, "each frame is 64 tokens"
    assert chosen in ((1, 0), (0, 1))
    assert "gives no logprobs" in capsys.readouterr().err
