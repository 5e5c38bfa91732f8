"""Makes one asset, unless it is fresh."""

import time
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from ror_assets.defs.stamps import Stamp, code_version, fingerprint, fresh_stamp, read_stamp, write_stamp
from ror_assets.defs.step import Step
from ror_assets.defs.work import Shard, Work
from ror_assets.errors import RorError
from ror_assets.files import file_digest, write_text
from ror_assets.progress import console, notice
from ror_assets.project.layout import Project


def make_asset(step: Step, project: Project, run_id: str) -> tuple[Stamp, bool]:
    """The asset's stamp, and whether it had to be made."""
    # The system frees this lock when a process dies, so a kill leaves nothing to clean up.
    with FileLock(project.state / "locks" / f"{step.name}.lock"):
        work = Work(project, step, _upstream(step, project), run_id)
        expected = fingerprint(step, project, work.upstream)
        if stamp := fresh_stamp(step, project, expected):
            return stamp, False
        started = time.monotonic()
        step.make(work)
        _count_shards(work)
        work.note({"seconds": round(time.monotonic() - started, 1)})
        stamp = _stamp(work, expected)
        write_stamp(project, step.name, stamp)
    _announce(step, stamp)
    return stamp, True


def make_shard(step: Step, project: Project, run_id: str, shard: Shard) -> None:
    work = Work(project, step, _upstream(step, project), run_id, shard)
    if not fresh_stamp(step, project, fingerprint(step, project, work.upstream)):
        step.make(work)
        write_text(_tallies(work) / f"{run_id}.{shard.index}", str(work.metadata.get("model requests", 0)))


def _tallies(work: Work) -> Path:
    return work.project.state / "shards" / work.step.name


def _count_shards(work: Work) -> None:
    """The step finds in the store all that its shards have just asked, which is no reuse."""
    for tally in _tallies(work).glob(f"{work.run_id}.*"):
        asked = int(tally.read_text())
        work.metadata["model requests"] = work.metadata.get("model requests", 0) + asked
        work.metadata["stored replies used"] = max(0, work.metadata.get("stored replies used", 0) - asked)
        tally.unlink()


def stale_steps(steps: Iterable[Step], project: Project) -> list[Step]:
    """Of steps in dependency order, those that changed and those downstream of them."""
    fresh: dict[str, Stamp] = {}
    stale = []
    for step in steps:
        settled = all(name in fresh for name in step.deps)
        if settled and (stamp := fresh_stamp(step, project, fingerprint(step, project, fresh))):
            fresh[step.name] = stamp
        else:
            stale.append(step)
    return stale


def _upstream(step: Step, project: Project) -> dict[str, Stamp]:
    stamps = {}
    for name in step.deps:
        stamp = read_stamp(project, name)
        if stamp is None:
            raise RorError(
                f"{step.name} needs {name}, which has not been made. Materialise it with its upstream assets."
            )
        if stamp.blocked:
            raise RorError(f"{step.name} cannot be made while a check on {name} fails. {stamp.blocked}")
        stamps[name] = stamp
    return stamps


def _stamp(work: Work, expected: str) -> Stamp:
    failed = [rule for rule in work.step.guarantees if rule.blocking and not work.findings[rule.name].passed]
    return Stamp(
        expected,
        work.run_id,
        {path.relative_to(work.project.root).as_posix(): file_digest(path) for path in work.outputs},
        work.metadata,
        work.findings,
        blocked="\n".join(f"{rule.description}\n{work.findings[rule.name].detail}" for rule in failed),
        complete=not work.metadata.get("failed requests"),
        code_version=code_version(work.step, work.project),
    )


def _announce(step: Step, stamp: Stamp) -> None:
    asked = stamp.metadata.get("model requests")
    console.print(
        f"{step.name:<28}{stamp.metadata['seconds']:>8.1f} s" + (f"  {asked} model requests" if asked else "")
    )
    if not stamp.complete:
        notice(f"  {stamp.metadata['failed requests']} requests failed. The next run asks them again.")
    for rule in step.guarantees:
        if not rule.blocking and not stamp.findings[rule.name].passed:
            notice(f"  Check {rule.name}: {stamp.findings[rule.name].detail}")
