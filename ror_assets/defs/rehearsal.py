"""Learns what a run would do by running its graph on a few videos, with stand-ins for the models."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dagster as dg

from ror_assets.dataset.items import RawItem
from ror_assets.dataset.splits import Assignment
from ror_assets.defs.build import declare
from ror_assets.defs.launch import bring_up_to_date
from ror_assets.defs.lineage.graph import Graph, Node
from ror_assets.defs.lineage.stamps import fresh_stamp, read_stamp
from ror_assets.defs.stand_ins import NoRegistry, Recording, StandInModels
from ror_assets.defs.trials import ANNOTATIONS, CLIPS, TEST_QUESTIONS, edited_tables
from ror_assets.preflight.doctor.inputs import facts_stand_in
from ror_assets.preflight.planning.demand import Rehearsal, Scale
from ror_assets.preflight.planning.sample import AWAITED_SECONDS, TEST, Member, Sample
from ror_assets.preflight.planning.side_project import side_project
from ror_assets.progress import console, silence
from ror_assets.project.layout import Project
from ror_assets.tables import read_records
from ror_assets.video.catalogue import anchored
from ror_assets.video.records import Video

# These are made on all the videos, for real, to learn how many there are of each kind.
_SURVEYED = ("splits", "videos", CLIPS)


@contextmanager
def rehearse(project: Project, names: Sequence[str] = (), from_scratch: bool = False) -> Iterator[Rehearsal]:
    """Nothing in the project changes, but that what is learnt of the video files is stored for the run."""
    declared = declare(project)
    graph, needed = declared.graph, declared.needed(names)
    fresh = [] if from_scratch else _fresh(project, graph, needed)
    stale = [node for node in needed if node.name not in fresh]
    # What follows the last model, such as a report, takes seconds.
    seconds = {node.name: _seconds(project, node.name) for node in stale}
    costly = [node.name for node in stale if node.gpus or node.name == "frames"]
    if not costly:
        yield Rehearsal(seconds, [], Scale({}, {}), fresh)
        return
    with TemporaryDirectory(prefix="ror-plan-") as scratch, dg.DagsterInstance.ephemeral() as instance:
        folder, surveyed = Path(scratch).resolve(), [node.name for node in needed if node.name in _SURVEYED]
        whole = side_project(project, folder / "whole", shared=project.stores.probes)
        # The search for copies would decode every video, and hardly changes how many each split has.
        whole = replace(whole, inputs=whole.inputs.model_copy(update={"find_groups": False}))
        console.print("Reading the inputs.")
        made_whole = bring_up_to_date(whole, surveyed, instance=instance) if surveyed else {}
        sample, notes = _sample(whole)
        side = side_project(whole, folder / "few", shared=whole.stores.probes)
        recording = Recording(project, fresh, use_store=not from_scratch, scratch=side.stores)
        tables = edited_tables(side, _Cut(sample, recording))
        resources = {
            "tables": tables,
            "models": StandInModels(project=side, recording=recording),
            "registry": NoRegistry(project=side),
        }
        console.print(f"Rehearsing on {len(sample.members) + len(sample.clips)} videos, with stand-ins for the models.")
        with silence():
            # The user's own assets are not among these: given filler, they might send it somewhere.
            shipped = sorted(tables.graph.nodes.keys() & costly)
            rehearsed = bring_up_to_date(side, shipped, resources, instance) if shipped else {}
        scale = sample.scale({name: graph.nodes[name].group for name in rehearsed})
        for node in stale:
            if node.name in made_whole:
                seconds[node.name] = _seconds(whole, node.name)
            elif node.name in rehearsed:
                # Around a stand-in, time goes into starting up, which more videos do not add to.
                grows = node.group == "perception" or not node.gpus
                seconds[node.name] = _seconds(side, node.name) * (scale.of(node.name) if grows else 1)
        demands = [one for one in recording.demands if one.asset in seconds and one.has_work]
        yield Rehearsal(seconds, demands, scale, fresh, notes)


def _fresh(project: Project, graph: Graph, needed: Sequence[Node]) -> list[str]:
    fresh: list[str] = []
    for node in needed:
        if all(name in fresh or graph.nodes[name].source for name in node.deps) and fresh_stamp(project, graph, node):
            fresh.append(node.name)
    return fresh


def _seconds(project: Project, asset: str) -> float:
    """What it took when it was last made."""
    return stamp.metadata.get("seconds", 0.0) if (stamp := read_stamp(project, asset)) else 0.0


def _rows(project: Project, table: str, kind: type) -> list[Any]:
    path = project.table(table)
    rows: list[Any] = read_records(path, kind) if path.exists() else []
    return [anchored(row, project.root) for row in rows]


def _sample(whole: Project) -> tuple[Sample, list[str]]:
    videos = {video.video_id: video for video in _rows(whole, "videos", Video)}
    splits = {entry.video_id: entry.split for entry in _rows(whole, "splits", Assignment)}
    annotated, tested = (
        Counter(item.video_id for item in _rows(whole, table, RawItem)) for table in (ANNOTATIONS, TEST_QUESTIONS)
    )
    members = [Member(name, splits.get(name, "all"), count, videos.get(name)) for name, count in annotated.items()]
    members = [member for member in members if member.part != "excluded"]
    members += [Member(name, TEST, count, videos.get(name)) for name, count in tested.items()]
    notes = []
    if (missing := sum(member.video is None for member in members)) and not facts_stand_in(whole):
        if whole.inputs.missing_videos == "skip":
            # Without its video, an annotated question is left out, and a test question is answered blind.
            members = [member for member in members if member.video or member.part == TEST or not videos]
            outcome = "The run goes on without them"
        else:
            members = [replace(member, awaited=member.video is None) for member in members]
            outcome = f"A run needs them, so each is taken to last {AWAITED_SECONDS} s"
        notes.append(f"{missing:,} videos are missing or unreadable. {outcome}. `ror doctor` lists them.")
    return Sample(members, _rows(whole, CLIPS, Video), whole.root / "awaited"), notes


@dataclass(frozen=True)
class _Cut:
    """Keeps the sample's videos. Where an asset is up to date, its real rows replace those that stand-ins made up."""

    sample: Sample
    recording: Recording

    def rows(self, asset: str, table: str, kind: type, made: list[Any]) -> list[Any]:
        entering = {
            ANNOTATIONS: {member.video_id for member in self.sample.members if member.part != TEST},
            TEST_QUESTIONS: {member.video_id for member in self.sample.members if member.part == TEST},
            CLIPS: {clip.video_id for clip in self.sample.clips},
        }
        chosen = set().union(*entering.values())
        # An evaluation keeps its questions with and without answers in one more table.
        entering["questions"] = chosen
        if table in entering:
            return [row for row in made if row.video_id in entering[table]]
        blanks = [member.video for member in self.sample.members if member.awaited and member.video]
        if table == "videos":
            return [*made, *blanks]
        if table == "unreadable_videos":
            return [row for row in made if all(row.video_id != blank.video_id for blank in blanks)]
        asked_models = any(demand.asset == asset for demand in self.recording.demands)
        if asked_models and asset in self.recording.fresh and "video_id" in {one.name for one in fields(kind)}:
            return [row for row in _rows(self.recording.real, table, kind) if row.video_id in chosen]
        return made
