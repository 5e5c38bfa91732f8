"""Data parallelism: starts one process for each device, and is what each of them runs."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from accelerate import PartialState
from accelerate.utils import check_cuda_p2p_ib_support

from ror_assets.errors import RorError
from ror_assets.files import write_bytes, write_text
from ror_assets.training.jobs import Job
from ror_assets.training.team import Team
from ror_assets.vlm.local.checkpoint import resolve_device

_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


def launch(job: Job) -> None:
    """Plain subprocesses, since a Celery worker is a daemon, to which multiprocessing denies children."""
    _check_devices(job)
    with TemporaryDirectory(prefix="ror-training-") as name, ExitStack() as running:
        meeting = Path(name)
        write_bytes(meeting / "job", pickle.dumps(job))
        workers = []
        for rank in range(job.settings.processes):
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, name],
                env=_environment(rank, job.settings.processes),
                stdin=subprocess.PIPE,
                stdout=sys.__stderr__,
            )
            workers.append(running.enter_context(worker))
            running.callback(worker.kill)
        if code := _first_failure(workers):
            message = meeting / "error"
            raise RorError(
                message.read_text(encoding="utf-8")
                if message.exists()
                else f"A training process ended with status {code}. Run again to go on from the last checkpoint."
            )


def _check_devices(job: Job) -> None:
    device, wanted, found = resolve_device(job.model), job.settings.processes, torch.cuda.device_count()
    if device not in ("cpu", "cuda"):
        raise RorError(
            f"{wanted} training processes cannot share the device {device}. "
            "Set the model's device to auto, and choose GPUs with CUDA_VISIBLE_DEVICES."
        )
    if device == "cuda" and wanted > found:
        raise RorError(f"{wanted} training processes need {wanted} GPUs, and there are {found}. Lower processes.")


def _environment(rank: int, size: int) -> dict[str, str]:
    # accelerate refuses GeForce cards unless NCCL is told that they have no direct link.
    unlinked = torch.cuda.is_available() and not check_cuda_p2p_ib_support()
    return {
        **({"NCCL_P2P_DISABLE": "1", "NCCL_IB_DISABLE": "1"} if unlinked else {}),
        **os.environ,
        "PYTHONPATH": os.pathsep.join(sys.path),
        "OMP_NUM_THREADS": str(max(1, torch.get_num_threads() // size)),
        **dict.fromkeys(("RANK", "LOCAL_RANK"), str(rank)),
        **dict.fromkeys(("WORLD_SIZE", "LOCAL_WORLD_SIZE"), str(size)),
        **dict.fromkeys(("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"), _LOOPBACK),
    }


def _first_failure(workers: Sequence[subprocess.Popen[bytes]]) -> int:
    """0 once all have ended well. After a failure the others would wait for ever, so nobody waits for them."""
    while True:
        codes = [worker.poll() for worker in workers]
        if any(codes) or None not in codes:
            return next(filter(None, codes), 0)
        time.sleep(0.1)


def _end_with_launcher() -> None:
    os.read(sys.stdin.fileno(), 1)  # Returns when the pipe closes, also if the launcher is killed.
    os._exit(1)


def _work(meeting: Path) -> None:
    threading.Thread(target=_end_with_launcher, daemon=True).start()
    from ror_assets.training.loop import train

    job: Job = pickle.loads((meeting / "job").read_bytes())
    team = Team(int(os.environ["RANK"]), job.settings.processes)
    on_cpu = resolve_device(job.model) == "cpu"
    # They meet through a file, because torch's TCP store listens on every interface.
    state = PartialState(cpu=on_cpu, init_method=(meeting / "store").as_uri(), rank=team.rank, world_size=team.size)
    if not on_cpu:
        job = replace(job, model=job.model.model_copy(update={"device": str(state.device)}))
    try:
        train(job, team)
    except RorError as error:
        write_text(meeting / "error", str(error))
        sys.exit(1)
    state.destroy_process_group()


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
