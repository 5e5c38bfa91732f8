"""`ror ensemble`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import JsonFlag, print_json, print_table, stdout
from ror_assets.errors import RorError
from ror_assets.progress import notice

_SHOWN = 10


def ensemble(
    files: Annotated[list[Path], typer.Argument(help="Candidate reports, one file for each run.")],
    out: Annotated[Path, typer.Option(metavar="CSV", help="Where to write the merged reports.")],
    rewrite: Annotated[
        bool, typer.Option(help="Merge captions with the recipe's text model, or pick among them with no model.")
    ] = True,
    recipe: Annotated[str | None, typer.Option(metavar="NAME", help="The recipe that names the text model.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Merge candidate incident reports by a vote. A copy for spreadsheets, with agreement, is written beside them."""
    from ror_assets.incidents.captions.ensemble import merge_reports, off_list, read_candidates
    from ror_assets.incidents.captions.export import write_spreadsheet
    from ror_assets.incidents.captions.sheet import write_reports
    from ror_assets.incidents.vocabulary import DETECTIONS
    from ror_assets.project.recipes import load_recipe
    from ror_assets.project.settings.incidents import EnsembleSettings
    from ror_assets.project.stores import Stores
    from ror_assets.vlm.backends import open_model

    if out.is_dir():
        raise RorError(f"{out} is a folder, but --out names the file to write. Try --out {out / 'reports.csv'}.")
    candidates = read_candidates(files)
    export = out.with_name(f"{out.stem}.spreadsheet.csv")
    for written in (out, export):
        if written.exists() and any(map(written.samefile, files)):
            raise RorError(f"{written} is one of the candidates, and would be overwritten. Give --out another file.")

    chosen = load_recipe(recipe) if rewrite or recipe else None
    settings = chosen.incidents.ensemble if chosen else EnsembleSettings()
    if chosen and rewrite and settings.rewrite:
        with open_model(chosen.models[settings.model], Stores(out.parent / ".ror-store")) as model:
            results = merge_reports(model, candidates, settings, chosen.seed)
        if model.failed:
            notice(f"{model.failed} merges failed, so a candidate's caption stands. Run this again to retry them.")
    else:
        results = merge_reports(None, candidates, settings)
    reports = [result.report for result in results if result.report]
    write_reports(out, reports)
    write_spreadsheet(export, results)

    if partial := [result.video_id for result in results if result.candidates < len(files)]:
        notice(f"{len(partial)} videos, such as {partial[0]!r}, are not in every file. The files that have them voted.")
    unlisted = off_list(candidates)
    for kind, uses in unlisted.items():
        if uses:
            notice(f"{sum(uses.values())} {kind}, such as {next(iter(uses))!r}, are off the list and had no vote.")
    tally = Counter(report.detection for report in reports)
    detections = {name: tally[value] for value, name in reversed(DETECTIONS.items())}
    if as_json:
        print_json(
            {
                "out": out,
                "spreadsheet": export,
                "videos": len(reports),
                "detections": detections,
                "rewritten": sum(result.rewritten for result in results),
                **{f"off_list_{kind}": uses for kind, uses in unlisted.items()},
                "agreement": {result.video_id: result.agreement for result in results},
            }
        )
        return
    counts = ", ".join(f"{count} {name}" for name, count in detections.items())
    stdout.print(f"Wrote {len(reports)} reports to {out}: {counts}.\nWith agreement: {export}", soft_wrap=True)
    doubtful = [
        (result.video_id, DETECTIONS[result.report.detection], result.report.label, f"{result.agreement:.0%}")
        for result in sorted(results, key=lambda result: (result.agreement, result.votes))[:_SHOWN]
        if result.report and result.agreement < 1
    ]
    if doubtful:
        print_table(("Video", "Detection", "Label", "Agreement"), doubtful, title="Check these first")
