from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import JsonFlag, print_json, print_table, stdout


def audit(
    path: Annotated[Path, typer.Argument(help="Annotations: a JSON, JSON Lines or CSV file, or a folder of them.")],
    videos: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The videos, whose lengths settle times and expose late ones.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="CSV", help="Write every finding to this file.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Find unseen sources, timestamp faults, unanchored traces and contradictions in annotations."""
    from ror_assets.dataset import audit as auditing
    from ror_assets.dataset.intake import holds_questions, read_annotations
    from ror_assets.dataset.limits import excerpt
    from ror_assets.errors import RorError

    if out and holds_questions(path, out):
        raise RorError(f"{out} holds the annotations. Give --out another file.")
    if videos and not videos.is_dir():
        raise RorError(f"{videos} is not a folder. Give --videos the folder that holds the videos, or leave it out.")
    items = read_annotations(path)
    video_ids = sorted({item.video_id for item in items})
    findings = auditing.audit(items, _durations(videos, video_ids) if videos else {})
    defects = auditing.defect_counts(findings)
    if out:
        auditing.export_findings(out, findings, items)
    if as_json:
        print_json({"items": len(items), "videos": len(video_ids), "defects": defects, "findings": findings})
        return
    stdout.print(f"{len(items):,} items on {len(video_ids):,} videos")
    print_table(
        ("Defect", "Items", "Share"),
        ((defect, f"{count:,}", f"{count / len(items):.1%}") for defect, count in defects.items()),
    )
    examples = {(finding.defect, finding.rule): finding for finding in reversed(findings)}
    for (defect, rule), count in sorted(Counter((finding.defect, finding.rule) for finding in findings).items()):
        example = examples[defect, rule]
        stdout.print(f"{defect}, {rule}: {count:,}", style="bold")
        stdout.print(f"  {example.task} {example.item_id}: {excerpt(example.words)}", soft_wrap=True)
    if findings:
        stdout.print(
            f"\nEvery finding is in {out}." if out else "\nList every finding with --out findings.csv or --json."
        )


def _durations(folder: Path, video_ids: list[str]) -> dict[str, float]:
    from ror_assets.progress import notice
    from ror_assets.video.library import find_videos

    found, unreadable = find_videos(folder, video_ids, None)
    if unreadable:
        first = unreadable[0]
        notice(
            f"{len(unreadable):,} videos are audited without their length, such as {first.video_id}: {first.problem}"
        )
    return {video.video_id: video.duration for video in found}
