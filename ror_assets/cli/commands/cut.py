"""`ror cut`: make the test clips from their source videos."""

from pathlib import Path
from typing import Annotated

import typer

from ror_assets.cli.output import JsonFlag, print_json, stdout
from ror_assets.errors import RorError


def cut(
    manifest: Annotated[Path, typer.Argument(help="A CSV of video_id, youtube_url, start, end.")],
    sources: Annotated[Path, typer.Option(metavar="DIR", help="Source videos, each with its YouTube id in its name.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The video folder that gets the clips.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Also cut the clips that are already there.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Cut the clips that a manifest describes out of source videos on disk."""
    from ror_assets.dataset.sheets import read_sheet
    from ror_assets.video.cutting import cut_clips
    from ror_assets.video.manifest import COLUMNS, parse_manifest

    cuts = parse_manifest(manifest, [(row.line, row.cells) for row in read_sheet(manifest, COLUMNS)])
    result = cut_clips(cuts, sources, out, overwrite)
    if as_json:
        print_json(result)
    else:
        stdout.print(f"{len(result.cut)} clips cut and {len(result.kept)} already there, in {out}", soft_wrap=True)

    problems = [f"{failure.video_id}: {failure.problem}" for failure in result.failed]
    if result.missing:
        problems.append(f"These sources are not in {sources}. Save each there with its id in its name, and run again:")
        problems += [f"  {lack.source}  {lack.url}  (clips: {len(lack.clips)})" for lack in result.missing]
    if problems:
        left = len(cuts) - len(result.cut) - len(result.kept)
        raise RorError("\n".join([f"{left} of {len(cuts)} clips could not be cut.", *problems]))
