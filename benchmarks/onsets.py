"""How far reported onsets lie from the starts of street-qa's pedestrian crossings, beside two fixed guesses.

A measure of accuracy, not speed, on a folder that `ror report` has filled:

    ror report ../shared/street-qa/videos --out street
    python -m benchmarks.onsets street
"""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, median

from benchmarks.harness import data_folder
from ror_assets.cli.output import print_table
from ror_assets.dataset.intake import read_annotations
from ror_assets.dataset.intervals import intended_interval
from ror_assets.incidents.records import Onset
from ror_assets.incidents.sheet import read_reports
from ror_assets.incidents.vocabulary import NO_INCIDENT
from ror_assets.tables import read_records
from ror_assets.video.probe import probe
from ror_assets.video.timeline import frame_times


def crossing_starts(street: Path) -> dict[str, float]:
    """By video. The file's other questions are about the car's speed."""
    return {
        item.video_id: interval[0]
        for item in read_annotations(street / "train" / "temporal_localization.json")
        if "cross in front" in item.question and (interval := intended_interval(item.answer))
    }


def _summary(errors: Sequence[float]) -> dict[str, float | None]:
    return {
        "clips": len(errors),
        "mean_s": fmean(errors) if errors else None,
        "median_s": median(errors) if errors else None,
        "within_1_s": sum(error <= 1 for error in errors),
    }


def _table(
    guesses: Mapping[str, Mapping[str, float]], truth: Mapping[str, float]
) -> dict[str, dict[str, float | None]]:
    """Every guess over the same clips: those that all of them cover."""
    clips = [clip for clip in truth if all(clip in times for times in guesses.values())]
    return {name: _summary([abs(times[clip] - truth[clip]) for clip in clips]) for name, times in guesses.items()}


def onset_errors(project: Path, data: Path) -> dict[str, object]:
    street = data / "street-qa"
    truth = crossing_starts(street)
    reports = {Path(report.video_id).stem: report for report in read_reports(project / "reports.csv")}
    onsets = {Path(one.video_id).stem: one for one in read_records(project / "tables/incident_frames.parquet", Onset)}
    fixed: dict[str, dict[str, float]] = {"first frame": {}, "middle": {}}
    reported, picked = {}, {}
    for clip in truth:
        video = probe(street / "videos" / clip)
        fixed["first frame"][clip], fixed["middle"][clip] = 0.0, video.duration / 2
        report, onset = reports.get(Path(clip).stem), onsets.get(Path(clip).stem)
        # A report of no incident carries frame 1, which must not pass for a guess: many crossings start there.
        if report and report.detection != NO_INCIDENT and report.onset_frame:
            reported[clip] = frame_times(video)[report.onset_frame - 1]
        if onset and onset.time is not None:
            picked[clip] = onset.time
    return {
        "crossings": len(truth),
        "missed": len(truth) - len(reported),
        "reported as incidents": _table({"reports": reported, **fixed}, truth),
        "whatever the detection": _table({"onset stage": picked, **fixed}, truth),
    }


def main() -> None:
    if len(sys.argv) != 2 or not (Path(sys.argv[1]) / "reports.csv").is_file():
        sys.exit("Give one folder that `ror report` has filled from street-qa's videos.")
    result = onset_errors(Path(sys.argv[1]), data_folder())
    for title, table in result.items():
        if isinstance(table, dict):
            rows = [(name, *summary.values()) for name, summary in table.items()]
            print_table(("Onset", "Clips", "Mean error, s", "Median, s", "Within 1 s"), rows, f"Crossings, {title}")
    print(json.dumps(result))


if __name__ == "__main__":
    main()
