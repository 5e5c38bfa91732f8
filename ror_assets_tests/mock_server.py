"""An OpenAI-compatible server on 127.0.0.1 whose replies the test writes.

    with MockServer(reply=lambda call: "Yes", pick=lambda call: {"A": 0.2, "B": 0.8}) as server:
        settings = {"name": "mock", "server": {"url": server.url, "kind": "vllm"}}

It runs in threads of the test's process, so subprocesses and workers can reach it too.
"""

import json
import math
import re
import threading
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ror_assets.vlm.server.probes import PROMPT as PROBE

FEATURES = frozenset({"logprobs", "schema", "start", "images", "frame_times", "adapter", "loading"})


@dataclass
class Call:
    body: dict
    headers: dict

    @property
    def parts(self):
        content = next(message["content"] for message in self.body["messages"] if message["role"] == "user")
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def prompt(self):
        return self.parts[-1]["text"]

    @property
    def start(self):
        last = self.body["messages"][-1]
        return last["content"] if last["role"] == "assistant" else ""

    @property
    def images(self):
        """Each frame as base64 JPEG, whether it came as an image or in a video."""
        urls = [part[part["type"]]["url"] for part in self.parts if part["type"] != "text"]
        return [image for url in urls for image in url.split(",")[1:]]

    @property
    def schema(self):
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")


@dataclass
class Say:
    """A reply in full. `tokens` is a list of {token: probability}; the likeliest of each is the one written."""

    text: str | None = ""
    finish: str = "stop"
    message: dict = field(default_factory=dict)
    tokens: list | None = None


@dataclass
class Raw:
    """Any HTTP response."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


def fitting(schema):
    """A value that fits a simple JSON schema."""
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        return {name: fitting(entry) for name, entry in schema.get("properties", {}).items()}
    return {"integer": 0, "number": 0, "boolean": False, "array": []}.get(schema.get("type"), "A car drives on.")


def any_option(call):
    """Chances for the usual options that depend on the prompt alone."""
    tokens = [*"ABCDEFG0123456789", "Yes", "No"]
    weights = {token: 1 + zlib.crc32(f"{call.prompt}{token}".encode()) % 100 for token in tokens}
    return {token: weight / sum(weights.values()) for token, weight in weights.items()}


class MockServer:
    """`reply(call)` gives text, a Say or a Raw. `pick(call)` answers requests for logprobs with {token: probability},
    or like `reply`. `ignores` names the FEATURES to ignore without a word. The back end's probes reach no script.
    """

    def __init__(self, reply=None, pick=any_option, ignores=(), key=None, model="mock", owner="vllm"):
        assert set(ignores) <= FEATURES
        self.reply = reply or (lambda call: json.dumps(fitting(call.schema)) if call.schema else "A car drives on.")
        self.pick, self.ignores, self.key, self.model, self.owner = pick, set(ignores), key, model, owner
        self.calls, self.probes, self.adapters, self.loads = [], [], {}, 0
        self.trusts_video = True
        self.context = math.inf
        """The tokens of a prompt that it keeps. It drops the rest without a word."""
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.mock = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def respond(self, path, body, headers):
        if self.key and headers.get("authorization") != f"Bearer {self.key}":
            return Raw(401, {"error": {"message": f"Incorrect key: {headers.get('authorization')}"}})
        if path == "/v1/models":
            return Raw(body={"data": [{"id": name, "owned_by": self.owner} for name in (self.model, *self.adapters)]})
        if path == "/lora-adapters":
            return Raw(body=[{"id": place, "path": file} for place, file in enumerate(self.adapters.values())])
        if path.endswith("/load_lora_adapter") and "loading" not in self.ignores:
            self.adapters[body["lora_name"]] = body["lora_path"]
            self.loads += 1
            return Raw(body="Success")
        if path != "/v1/chat/completions":
            return Raw(404, {"detail": "Not Found"})
        if "media_io_kwargs" in body and not self.trusts_video:
            return Raw(400, "Per-request media_io_kwargs are disabled. Start it with --trust-request-mm-kwargs.")
        call = Call(body, headers)
        said = self._probe(call) if call.prompt == PROBE else self._script(call)
        return said if isinstance(said, Raw) else Raw(body=self._completion(call, said))

    def _script(self, call):
        self.calls.append(call)
        said = self.pick(call) if call.body.get("logprobs") and self.pick else self.reply(call)
        if isinstance(said, dict):
            return Say(max(said, key=said.get), tokens=[said])
        return Say(said) if isinstance(said, str) else said

    def _probe(self, call):
        self.probes.append(call)
        if call.schema and "schema" not in self.ignores:
            return Say(json.dumps(fitting(call.schema)))
        adapted = call.body["model"].split(":")[-1] in self.adapters or any(
            entry["scale"] for entry in call.body.get("lora", ())
        )
        chance = 0.7 if adapted and "adapter" not in self.ignores else 0.6
        return Say("Ice", tokens=[{"Ice": chance, "Fog": 1 - chance}])

    def _completion(self, call, said):
        choice = {"message": {"role": "assistant", "content": said.text, **said.message}, "finish_reason": said.finish}
        choice["logprobs"] = None
        if said.tokens and call.body.get("logprobs") and "logprobs" not in self.ignores:
            choice["logprobs"] = {"content": [_token(chances) for chances in said.tokens]}
        read = min(self._prompt_tokens(call), self.context)
        usage = {"prompt_tokens": read, "completion_tokens": 1 + _count(said.text or "")}
        return {"object": "chat.completion", "model": call.body["model"], "choices": [choice], "usage": usage}

    def _prompt_tokens(self, call):
        frames = 0 if "images" in self.ignores else len(call.images)
        if call.parts[0]["type"] == "video_url":
            timing = {} if "frame_times" in self.ignores else call.body.get("media_io_kwargs", {}).get("video", {})
            frames = min(frames, timing.get("num_frames", 32))
        new_turn = 5 if call.start and "start" in self.ignores else 0
        return 16 * frames + sum(_count(part.get("text", "")) for part in call.parts) + _count(call.start) + new_turn


def _count(text):
    return len(re.findall(r"\S+", text))


def _token(chances):
    top = [{"token": token, "logprob": math.log(chance)} for token, chance in chances.items() if chance]
    return {**max(top, key=lambda entry: entry["logprob"]), "top_logprobs": top}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        sent = self.rfile.read(length)
        if len(sent) < length:
            return  # The client has stopped its run.
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.mock.respond(self.path, json.loads(sent or "{}"), headers)
        content = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
        try:
            self.send_response(response.status)
            for name, value in {"content-type": "application/json", **response.headers}.items():
                self.send_header(name, value)
            self.send_header("content-length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            pass  # The client has timed out, as the test meant it to.

    do_GET = do_POST

    def log_message(self, *_):
        pass
