"""`ror doctor --trial`: every role once for real, and the whole run projected from that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ror_assets.defs.rehearsal import rehearse
from ror_assets.preflight.doctor.machine import gib
from ror_assets.preflight.planning.demand import Demand
from ror_assets.preflight.planning.plan import Plan, plan_from
from ror_assets.preflight.planning.trial import Measurement, Trial
from ror_assets.progress import duration
from ror_assets.project.layout import Project
from ror_assets.sample.dataset import write_sample
from ror_assets.vlm.server.check import Diagnosis


class Trying:
    def __init__(self, project: Project, names: Sequence[str] = ()) -> None:
        self._project, self._names = project, names
        self.measurements: list[Measurement] = []
        self.plan: Plan | None = None
        """Of the whole run from scratch. None if a role failed, or if the project has no inputs."""

    def diagnoses(self) -> Iterator[Diagnosis]:
        inputs = self._project.inputs
        has_inputs = inputs.annotations or inputs.test or inputs.incident_videos
        with TemporaryDirectory(prefix="ror-trial-") as scratch:
            project = self._project if has_inputs else _on_drawn_clips(self._project, Path(scratch) / "project")
            with rehearse(project, self._names, from_scratch=True) as rehearsal:
                trial = Trial(Path(scratch), project.recipe.seed)
                for demand in rehearsal.demands:
                    self.measurements.append(measured := trial.measure(demand))
                    yield _diagnosis(measured, trains=isinstance(demand, Demand) and bool(demand.training))
                if has_inputs and not any(one.error for one in self.measurements):
                    self.plan = plan_from(rehearsal, [one.pace for one in self.measurements])


def _on_drawn_clips(project: Project, folder: Path) -> Project:
    sample = write_sample(folder / "sample", videos=3, test_videos=1, incident_videos=1)
    drawn = {"annotations": sample.annotations, "videos": sample.videos, "incident_videos": (sample.incidents,)}
    return replace(project, root=folder, inputs=project.inputs.model_copy(update=drawn), beside=project)


def _diagnosis(measured: Measurement, trains: bool) -> Diagnosis:
    subject = f"trial {measured.asset}"
    if measured.error:
        fix = "Put that right. If memory ran out, the other findings of `ror doctor` say what to lower."
        return Diagnosis("error", subject, f"{measured.model} failed: {measured.error}", fix)
    work = f"answered {measured.requests} request(s) with" if measured.requests else "trained on" if trains else "read"
    took = f"{measured.seconds:.1f} s" if measured.seconds < 90 else duration(measured.seconds)
    speed = f"{measured.tokens:,} tokens in {took} ({measured.tokens / max(measured.seconds, 1e-6):,.0f} a second)"
    peak = f" Peak memory: {gib(measured.peak_bytes)}." if measured.peak_bytes else ""
    return Diagnosis("ok", subject, f"{measured.model} {work} {speed}.{peak}")
