"""Data parallelism: starts one process for each device, and is what each of them runs."""

import logging
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from accelerate import PartialState
from accelerate.utils import check_cuda_p2p_ib_support
from torch.distributed.elastic.multiprocessing import DefaultLogsSpecs, start_processes

from ror_assets.errors import RorError
from ror_assets.files import write_bytes, write_text
from ror_assets.reasoning.training.jobs import Job
from ror_assets.reasoning.training.team import Team
from ror_assets.vlm.local.checkpoint import resolve_device

_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


def launch(job: Job) -> None:
    """Through torchrun's own launcher, without its rendezvous, whose TCP store listens on every interface.

    It starts programs, since a Celery worker is a daemon, to which multiprocessing denies children.
    """
    _check_devices(job)
    ranks = range(job.settings.processes)
    logging.getLogger("torch.distributed.elastic.multiprocessing.api").setLevel(logging.CRITICAL)
    with TemporaryDirectory(prefix="ror-training-") as name:
        meeting = Path(name)
        write_bytes(meeting / "job", pickle.dumps(job))
        arguments = dict.fromkeys(ranks, ("-P", "-m", __name__, name, os.getpid()))
        environments = {rank: _environment(rank, len(ranks)) for rank in ranks}
        with _own_signal_handlers():
            workers = start_processes("training", sys.executable, arguments, environments, DefaultLogsSpecs(name))
        with closing(workers):
            failures = list(workers.wait(period=0.1).failures.values())
        if failures:
            message = meeting / "error"
            raise RorError(
                message.read_text(encoding="utf-8")
                if message.exists()
                else f"A training process ended with status {failures[0].exitcode}. "
                "Run again to go on from the last checkpoint."
            )


@contextmanager
def _own_signal_handlers() -> Iterator[None]:
    """The launcher takes over the signals for good, and Dagster needs them to cancel a run."""
    handlers = {number: signal.getsignal(number) for number in signal.valid_signals()}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) != handler:
                signal.signal(number, handler)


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


def _end_with(launcher: int) -> None:
    """A launcher that is killed cannot end its processes."""
    while os.getppid() == launcher:
        time.sleep(0.5)
    os._exit(1)


def _work(meeting: Path, launcher: int) -> None:
    threading.Thread(target=_end_with, args=(launcher,), daemon=True).start()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # The command's own output may be JSON.
    from ror_assets.reasoning.training.loop import train

    job: Job = pickle.loads((meeting / "job").read_bytes())
    team = Team(int(os.environ["RANK"]), job.settings.processes)
    on_cpu = resolve_device(job.model) == "cpu"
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
    _work(Path(sys.argv[1]), int(sys.argv[2]))
