import os
import shutil
import signal
import threading
import time
import zlib
from contextlib import ExitStack, closing

import psutil
import pytest

from ror_assets_tests.defs.cluster import PASSWORD, running, servers, wait_until
from ror_assets_tests.defs.served import ROR, Served, assert_same_results, environment, submit
from ror_assets_tests.projects import configure

LEASE = 4


@pytest.fixture(scope="module")
def addresses():
    with servers() as variables:
        yield variables


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Served(tmp_path_factory.mktemp("celery")) as served:
        yield served


@pytest.fixture
def start(addresses, tmp_path):
    """Starts a command that signs its requests with this name, and logs to a file of that name."""
    with ExitStack() as stack:
        yield lambda name, *arguments: stack.enter_context(
            running([*ROR, *map(str, arguments)], tmp_path / f"{name}.log", env=environment(name, **addresses))
        )


class Hold:
    """Leaves the first process that asks the model waiting for its replies."""

    def __init__(self):
        self.asker, self._lock, self.release = None, threading.Lock(), threading.Event()

    def __call__(self, call):
        asker = call.headers["authorization"].split()[-1]
        with self._lock:
            self.asker = self.asker or asker
        if asker == self.asker:
            self.release.wait(300)


def query(addresses, sql):
    import psycopg2

    with closing(psycopg2.connect(addresses["ROR_POSTGRES_URL"])) as database, database.cursor() as cursor:
        cursor.execute(sql)
        return [row[0] for row in cursor]


def restarted_steps(addresses):
    starts = "select step_key from event_logs where dagster_event_type = 'STEP_START'"
    return query(addresses, f"{starts} group by run_id, step_key having count(*) > 1")


@pytest.mark.slow
def test_two_workers_give_the_submission_of_one_process_also_when_one_is_killed(served, addresses, start, tmp_path):
    project = served.project("spread", engine="celery", shards=2, lost_after_seconds=LEASE)
    workers = {name: start(name, "worker", "-p", project) for name in ("one", "two")}
    alone = served.project("alone")
    assert submit(alone, environment()).returncode == 0
    served.server.calls.clear()

    ran = submit(project, environment(**addresses))
    assert ran.returncode == 0, ran.stderr
    assert "No worker" not in ran.stderr
    assert_same_results(project, alone)
    assert {call.headers["authorization"] for call in served.server.calls} == {"Bearer one", "Bearer two"}

    shutil.rmtree(project / "stores" / "replies")
    for made in ("tables/reason_candidates.parquet", "out/submission.csv"):
        (project / made).unlink()
    served.before_reply = hold = Hold()
    run = start("run", "run", "judged_submission", "-p", project)
    wait_until(lambda: hold.asker)
    time.sleep(3 * LEASE)
    assert restarted_steps(addresses) == [], "a healthy step was handed on because it outlasted its lease"
    os.killpg(workers[hold.asker].pid, signal.SIGKILL)
    hold.release.set()
    assert run.wait(300) == 0, (tmp_path / "run.log").read_text()
    assert_same_results(project, alone)
    (restarted,) = restarted_steps(addresses)
    assert "reason_candidates_shard" in restarted
    assert query(addresses, "select step_key from pending_steps") == []

    files = [file for folder in (project, tmp_path) for file in folder.rglob("*") if file.is_file()]
    columns = ("run_body from runs", "event from event_logs", "snapshot_body from snapshots")
    stored = [value for column in columns for value in query(addresses, f"select {column}")]
    texts = [ran.stderr, *(file.read_bytes().decode("latin-1") for file in files), *map(readable, stored)]
    assert not any(PASSWORD in text for text in texts)


def readable(value):
    return value if isinstance(value, str) else zlib.decompress(value).decode()


@pytest.mark.slow
def test_a_dying_step_fails_the_run_and_ctrl_c_stops_a_run_at_once_and_a_worker_after_its_step(served, start, tmp_path):
    project = served.project("dying", engine="celery", retries=0)
    start("cpu", "worker", "-p", project, "--queue", "cpu")
    gpu = psutil.Process(start("gpu", "worker", "-p", project, "--queue", "gpu").pid)

    def hang():
        served.before_reply = hold = Hold()
        run = start("run", "run", "base_candidates", "-p", project)
        wait_until(lambda: hold.asker)
        assert hold.asker == "gpu"
        (step,) = gpu.children()
        return run, step, hold

    run, step, hold = hang()
    step.kill()
    hold.release.set()
    assert run.wait(120) == 1
    assert "Error: base_candidates lost its worker 1 times." in (tmp_path / "run.log").read_text()

    run, step, hold = hang()
    run.send_signal(signal.SIGINT)
    assert run.wait(60) == 130
    wait_until(lambda: not step.is_running(), 60)
    hold.release.set()

    run, step, hold = hang()
    os.killpg(gpu.pid, signal.SIGINT)
    wait_until(lambda: "Warm shutdown" in (tmp_path / "gpu.log").read_text(), 60)
    hold.release.set()
    assert run.wait(120) == 0
    gpu.wait(60)


@pytest.mark.slow
def test_a_wrong_password_is_named_and_not_quoted(ror, addresses, tmp_path, monkeypatch):
    for variable, address in addresses.items():
        monkeypatch.setenv(variable, address.replace(PASSWORD, "mistyped"))
    refused = ror("worker", "-p", configure(tmp_path, recipe="cpu", execution={"engine": "celery"}))
    assert refused.code == 1
    assert "Redis refuses the password in ROR_REDIS_URL" in refused.err
    assert "PostgreSQL cannot be opened at ROR_POSTGRES_URL" in refused.err
    assert "mistyped" not in refused.err


@pytest.mark.parametrize("command", [["worker"], ["run", "test_questions"]])
def test_all_that_celery_lacks_is_listed_at_once(ror, tmp_path, monkeypatch, command):
    monkeypatch.delenv("ROR_REDIS_URL", raising=False)
    monkeypatch.setenv("ROR_POSTGRES_URL", f"password={PASSWORD}")
    monkeypatch.setattr("ror_assets.defs.cluster.find_spec", lambda name: None)
    refused = ror(*command, "-p", configure(tmp_path, recipe="cpu", execution={"engine": "celery"}))
    assert refused.code == 1
    for problem in (".[celery]", "ROR_REDIS_URL is not set", "does not begin with postgresql://"):
        assert problem in refused.err
    assert PASSWORD not in refused.err


def test_a_worker_refuses_a_project_that_would_send_it_nothing(ror, tmp_path):
    refused = ror("worker", "-p", configure(tmp_path, recipe="cpu"))
    assert refused.code == 1
    assert "engine: celery" in refused.err
