"""The videos that the questions are about, and the frames that models are shown."""

from collections.abc import Iterator, Sequence

import dagster as dg

from ror_assets.dataset.items import RawItem, by_video
from ror_assets.dataset.timestamps import canonical_text
from ror_assets.defs.data.views import Described, Sampled, durations
from ror_assets.defs.declaring import version
from ror_assets.defs.freshness import skip_if_fresh
from ror_assets.defs.lineage.sources import Source
from ror_assets.defs.resources import Tables
from ror_assets.errors import RorError
from ror_assets.files import digest, write_text
from ror_assets.perception.records import Fact
from ror_assets.progress import notice
from ror_assets.project.layout import CONFIG_FILE, Project
from ror_assets.reasoning.claims.own_facts import FactFile, all_told_facts, likely_duration
from ror_assets.reasoning.claims.sheet import roles_seeing_frames
from ror_assets.video.library import find_videos
from ror_assets.video.preload import decode_all
from ror_assets.video.records import Clip, Unreadable, Video
from ror_assets.video.store import FrameStore

MISSING_FILE = "missing_videos.txt"

_MOST_LISTED = 10


def definitions(project: Project) -> Iterator[object]:
    inputs, settings = project.inputs, project.recipe.frames
    yield Source("video_files", "The videos of your questions: `videos` in ror.yaml.", [inputs.videos], large=True)

    @dg.asset(
        deps=["raw_annotations", "test_questions", "video_files"],
        code_version=version(project, inputs.videos, inputs.folder_fps),
    )
    @skip_if_fresh
    def videos(tables: Tables) -> dg.MaterializeResult:
        """Each video that is at hand, measured from its frames. The others are in the table `unreadable_videos`."""
        items = [*tables.read("raw_annotations", RawItem), *tables.read("test_questions", RawItem)]
        ids, folder = sorted({item.video_id for item in items}), inputs.videos
        if folder and folder.is_dir():
            found, unreadable = find_videos(folder, ids, project.stores.probes, inputs.folder_fps)
        else:
            problem = f"{folder} is not a folder" if folder else f"{CONFIG_FILE} names no `videos` folder"
            found, unreadable = [], [Unreadable(video_id, problem) for video_id in ids]
        tables.write(Video, found)
        tables.write(Unreadable, unreadable, "unreadable_videos")
        minutes = sum(video.duration for video in found) / 60
        return dg.MaterializeResult(metadata={"missing or unreadable": len(unreadable), "minutes": minutes})

    file = project.facts_file
    watchers = roles_seeing_frames(project.recipe) if file else []

    @dg.asset(
        deps=["videos", *(["own_facts"] if file else [])],
        code_version=version(project, settings, inputs.missing_videos, watchers),
    )
    @skip_if_fresh
    def frames(tables: Tables) -> dg.MaterializeResult:
        """The frames that every model step is shown, decoded once. All unreadable videos are listed here."""
        clips = [Clip(video, settings) for video in tables.read("videos", Video)]
        # Past the store's cap, one new video would otherwise have most of the others decoded again.
        known = {row.video.digest: row.times for row in tables.earlier(Sampled)}
        times, broken = decode_all(
            [clip for clip in clips if clip.video.digest not in known], FrameStore(project.stores)
        )
        times |= {clip.video.video_id: known[clip.video.digest] for clip in clips if clip.video.digest in known}
        unreadable = [*tables.read("unreadable_videos", Unreadable), *broken]
        described = _described(tables, unreadable) if file else []
        if described and watchers and not (times or inputs.videos):
            raise RorError(
                f"{CONFIG_FILE} names no `videos`, and facts can stand in for them only if no role sees frames. "
                f"Set `sees: facts` under {', '.join(watchers)}."
            )
        if file:
            described = [] if watchers else described
            tables.write(Described, described, "described_videos")
        standing_in = {row.video_id for row in described}
        unreadable = [one for one in unreadable if one.video_id not in standing_in]
        if standing_in and not inputs.videos:
            unreadable = [Unreadable(one.video_id, f"{file} has no facts about it") for one in unreadable]
        _report_missing(project, unreadable, any_left=bool(times or described))
        readable = [clip.video for clip in clips if clip.video.video_id in times]
        tables.write(
            Sampled,
            [Sampled(one.video_id, settings.count, settings.size, times[one.video_id], one) for one in readable],
        )
        return dg.MaterializeResult(metadata={"videos left out": len(unreadable)})

    yield from (videos, frames)
    if not file:
        return
    yield Source("facts_file", "Your own facts: `facts.file` in ror.yaml.", [file])

    @dg.asset(deps=["videos", "facts_file"])
    @skip_if_fresh
    def own_facts(tables: Tables) -> dg.MaterializeResult:
        """Your own facts about the videos of the questions, a sentence in each row."""
        ids = sorted(_questions(tables))
        told = FactFile(file).about(ids)
        if ids and not told:
            raise RorError(f"{file} names none of the questions' videos. Use their video_id, such as {ids[0]}.")
        tables.write(Fact, all_told_facts(told, durations(tables)))
        return dg.MaterializeResult(metadata={"videos": len(told), "videos without": len(ids) - len(told)})

    yield own_facts


def _questions(tables: Tables) -> dict[str, list[RawItem]]:
    return by_video([*tables.read("raw_annotations", RawItem), *tables.read("test_questions", RawItem)])


def _described(tables: Tables, unreadable: Sequence[Unreadable]) -> list[Described]:
    facts, questions = by_video(tables.read("own_facts", Fact)), _questions(tables)

    def described(video_id: str) -> Described:
        asked = [canonical_text(item.question) for item in questions[video_id]]
        return Described(video_id, digest(facts[video_id]), likely_duration(facts[video_id], asked))

    return [described(one.video_id) for one in unreadable if one.video_id in facts]


def _report_missing(project: Project, unreadable: Sequence[Unreadable], any_left: bool) -> None:
    path, lines = project.out / MISSING_FILE, [f"{video.video_id}: {video.problem}" for video in unreadable]
    if not unreadable:
        path.unlink(missing_ok=True)
        return
    write_text(path, "".join(f"{line}\n" for line in lines))
    count = f"{len(lines):,} videos are" if any_left else f"All {len(lines):,} videos are"
    if project.inputs.missing_videos == "skip":
        notice(f"{count} missing or unreadable, and the run goes on without them. They are listed in {path}.")
        return
    if len({video.problem for video in unreadable}) == 1 and not any_left:
        raise RorError(
            f"None of the {len(lines):,} videos can be read: {unreadable[0].problem}. Model steps need them."
        )
    more = [f"and {len(lines) - _MOST_LISTED:,} more, listed in {path}"] if len(lines) > _MOST_LISTED else []
    listed = "\n  ".join([f"{count} missing or unreadable:", *lines[:_MOST_LISTED], *more])
    fix = f"Put them in place, or go on without them: set `missing_videos: skip` in {CONFIG_FILE}."
    raise RorError(f"{listed}\n{fix if any_left else f'Check `videos` in {CONFIG_FILE}.'}")
