"""A real RTSP server, cameras that publish to it, and a mock webhook, all on 127.0.0.1."""

import json
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av

LOGIN = "admin:hunter#2@"
_SETTINGS = """
logLevel: error
rtspAddress: 127.0.0.1:{port}
rtspTransports: [tcp]
rtmp: false
hls: false
webrtc: false
srt: false
authInternalUsers:
  - {{user: any, permissions: [{{action: publish}}]}}
  - {{user: admin, pass: "hunter#2", permissions: [{{action: read}}]}}
paths:
  all_others:
"""


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.05)
    return result


@contextmanager
def rtsp_server(folder):
    """Yields its host and port."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    (folder / "mediamtx.yml").write_text(_SETTINGS.format(port=port))

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["mediamtx", "mediamtx.yml"], cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(listens)
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


class Publisher:
    """Sends a file's packets at their own pace times `speed`, up to the second that `play_to` names."""

    def __init__(self, path, address, speed=1.0):
        self._source = av.open(str(path))
        self._sink = av.open(address, "w", "rtsp", options={"rtsp_transport": "tcp"})
        self._stream = self._sink.add_stream_from_template(self._source.streams.video[0])
        self._packets = (packet for packet in self._source.demux(video=0) if packet.size)
        self._speed, self.reached, self.began = speed, 0.0, None

    def play_to(self, seconds):
        self.began = time.time() - self.reached / self._speed
        while self.reached < seconds and (packet := next(self._packets, None)):
            self.reached = float((packet.dts or 0) * packet.time_base)
            time.sleep(max(self.began + self.reached / self._speed - time.time(), 0))
            packet.stream = self._stream
            self._sink.mux(packet)

    def play_until(self, condition):
        wait_for(lambda: self.play_to(self.reached + 0.2) or condition())

    def close(self):
        with suppress(av.FFmpegError):
            self._sink.close()
        self._source.close()


class Webhook(ThreadingHTTPServer):
    """`mood` is `takes`, `refuses` or `hangs`. `tried` has every alert, and `taken` those that it answered with 200."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.mood, self.tried, self.taken, self.closing = "takes", [], [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/s3cret"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        alert, mood = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.mood
        alert |= {"key": self.headers["Idempotency-Key"], "received": time.time()}
        self.server.tried.append(alert)
        if mood == "hangs":
            self.server.closing.wait()
            return
        self.server.taken += [alert] * (mood == "takes")
        self.send_response(200 if mood == "takes" else 503)
        self.end_headers()

    def log_message(self, *arguments):
        pass
