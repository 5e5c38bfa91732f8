"""What came of a run."""

from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from pydantic_core import from_json

from ror_assets.defs.incidents.scores import SCORES_FILE, WINNER_FILE
from ror_assets.defs.lineage.stamps import read_stamp
from ror_assets.defs.operations.observing import DECISION_FILE
from ror_assets.incidents.records import IncidentReport
from ror_assets.incidents.vocabulary import DETECTIONS
from ror_assets.project.layout import INCIDENT_FILES, Project
from ror_assets.registry.promotion import Decision, read_decision
from ror_assets.tables import read_records, read_rows

_FILES = {
    "judged_submission": ("out/submission.csv", "out/submission.json"),
    "run_report": ("out/report.html", "report.html"),
    "submissions": ("submissions", "out/submissions"),
    "incident_pages": INCIDENT_FILES,
    "ab_results": (f"out/{WINNER_FILE}",),
}


class RunResult(TypedDict):
    """What `ror run --json` prints. An optional key is there if its asset was asked for, or needed."""

    made: dict[str, float | None]
    """The seconds that each asset took. Yours are timed only if they have `@skip_if_fresh`."""
    fresh: list[str]
    """The assets that were up to date."""
    model_requests: int
    prompt_tokens: int
    reply_tokens: int
    warnings: list[str]
    files: list[Path]
    scoreboard: NotRequired[list[dict[str, Any]]]
    variants: NotRequired[list[dict[str, Any]]]
    """The rows of `variant_scores`, with `differs` as a mapping."""
    incidents: NotRequired[dict[str, int]]
    """How many clips had each outcome."""
    clips: NotRequired[list[str]]
    """Of `report`: the ids of the clips that it was given."""
    report_scores: NotRequired[dict[str, Any]]
    review: NotRequired[dict[str, Any]]
    promotion: NotRequired[Decision]


def result_of(project: Project, made: Mapping[str, bool]) -> RunResult:
    """`made` says of each asset whether it had to be made."""
    noted = {name: stamp.metadata if (stamp := read_stamp(project, name)) else {} for name in made}
    files = [project.root / path for name, paths in _FILES.items() if name in made for path in paths]

    def total(count: str) -> int:
        return sum(noted[name].get(count, 0) for name in made if made[name])

    result = RunResult(
        made={name: noted[name].get("seconds") for name in made if made[name]},
        fresh=[name for name in made if not made[name]],
        model_requests=total("model requests"),
        prompt_tokens=total("prompt tokens"),
        reply_tokens=total("reply tokens"),
        warnings=noted.get("run_report", {}).get("warnings", "").splitlines(),
        files=[path for path in files if path.exists()],
    )
    if "scoreboard" in made:
        result["scoreboard"] = list(read_rows(project.table("scoreboard")))
    if "variant_scores" in made:
        rows = read_rows(project.table("variant_scores"))
        result["variants"] = [row | {"differs": {one["name"]: one["value"] for one in row["differs"]}} for row in rows]
    if "incident_reports" in made:
        result["incidents"] = outcomes(read_records(project.table("incident_reports"), IncidentReport))
    if "report_scores" in made:
        result["report_scores"] = from_json((project.out / SCORES_FILE).read_bytes())
    if "ab_results" in made:
        result["review"] = {
            key: noted["ab_results"][key] for key in ("winner", "significant", "raters", "votes", "kappa")
        }
    # An earlier run's decision may since have been forced or rolled back.
    if made.get("champion"):
        result["promotion"] = read_decision(project.out / DECISION_FILE)
    return result


def outcomes(reports: Iterable[IncidentReport]) -> dict[str, int]:
    return dict(Counter(DETECTIONS[one.report.detection] if one.report else "failed" for one in reports))
