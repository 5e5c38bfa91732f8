"""A real Redis and a real PostgreSQL on 127.0.0.1, each with a password."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

PASSWORD = "only-in-the-environment"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)


@contextmanager
def running(command, log, stop=signal.SIGKILL, **options):
    """A process in a group of its own, which ends with the block."""
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, stop)
        process.wait()


@contextmanager
def servers():
    """Yields the environment variables that name them."""
    pytest.importorskip("dagster_celery", reason="install the `celery` extra to run this test")
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not (initdb and shutil.which("redis-server")):
        pytest.skip("install Redis and PostgreSQL to run this test")
    tools = Path(initdb).resolve().parent
    with ExitStack() as stack:
        # pytest's own folders are closed to other users, and PostgreSQL refuses to run as root.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ror-cluster-")))
        owner = {"cwd": folder}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        login = ["--username=ror", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale"]
        subprocess.run([tools / "initdb", "data", "--no-sync", *login], check=True, capture_output=True, **owner)

        port = free_port()
        command = [tools / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
        stack.enter_context(running(command, folder / "postgres.log", signal.SIGQUIT, **owner))
        wait_until(lambda: subprocess.call([tools / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]) == 0, 60)
        postgres = f"postgresql://ror:{PASSWORD}@127.0.0.1:{port}/postgres"

        port = free_port()
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--requirepass", PASSWORD, "--save", ""]
        stack.enter_context(running(command, folder / "redis.log", cwd=folder))
        wait_until(lambda: "Ready to accept" in (folder / "redis.log").read_text(), 60)
        yield {"ROR_POSTGRES_URL": postgres, "ROR_REDIS_URL": f"redis://:{PASSWORD}@127.0.0.1:{port}/0"}
