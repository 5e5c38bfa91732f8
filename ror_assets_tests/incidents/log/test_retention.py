import json
from dataclasses import replace
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from ror_assets.cli.main import app
from ror_assets.errors import RorError
from ror_assets.incidents.log import edits
from ror_assets.incidents.log.footage import cutting_of, excerpts
from ror_assets.incidents.log.retention import Rules, prune
from ror_assets.incidents.pages.outputs import write_outputs
from ror_assets_tests.incidents.log.logged import clip, entries, event, run
from ror_assets_tests.projects import configure

STATUSES = ("new", "confirmed", "dismissed", "signed off")


@pytest.fixture
def videos(log, tmp_path):
    """One for each status, with an event that was logged ten days ago and judged today."""
    videos = [clip(tmp_path / "north" / f"{status}.mp4", seed) for seed, status in enumerate(STATUSES)]
    for entry in run(log, videos, [event(video) for video in videos]):
        entry = edits.edit(log, entry.event_id, entry.revision, "Ana", status=entry.video_id)
        with log.open(write=True) as transaction:
            transaction.put(replace(entry, logged_at=entry.logged_at - timedelta(days=10)))
    return videos


def with_evidence(log, videos):
    return [video.video_id for video in videos if excerpts(log, video.digest)]


def test_each_rule_deletes_only_what_it_names_and_no_run_cuts_it_again(log, videos):
    assert prune(log, Rules(keep_days=11, keep_dismissed_days=1)).events == []
    assert len(prune(log, Rules(keep_days=9), dry_run=True).files) == 3
    assert with_evidence(log, videos) == list(STATUSES)
    prune(log, Rules(keep_dismissed_days=0))
    assert with_evidence(log, videos) == ["new", "confirmed", "signed off"]
    prune(log, Rules(keep_days=9))
    logged = {entry.status: entry for entry in run(log, videos, [event(video) for video in videos])}
    assert (set(logged), with_evidence(log, videos)) == (set(STATUSES), ["signed off"])
    with pytest.raises(RorError, match="deleted by retention"):
        cutting_of(log, logged["new"])
    prune(log, Rules(named=[logged["signed off"].event_id]))
    assert list((log.folder / "evidence").iterdir()) == []
    assert all(video.path.exists() for video in videos)


def test_an_excerpt_that_a_kept_event_needs_stays_and_is_named(log, video):
    kept, other = run(log, [video], [event(video, 1.0), event(video, 3.0, 0.6)])
    edits.edit(log, kept.event_id, kept.revision, "Ana", status="signed off")
    pruned = prune(log, Rules(keep_days=0))
    assert (pruned.files, pruned.still_shown) == ([], [other.event_id])


def test_the_command_deletes_nothing_unasked_and_has_a_dry_run(log, videos):
    folder = str(configure(log.root, recipe="cpu"))
    assert "Nothing says what to delete" in str(CliRunner().invoke(app, ["prune", "-p", folder]).exception)
    told = json.loads(CliRunner().invoke(app, ["prune", "-p", folder, "--dismissed", "--dry-run", "--json"]).stdout)
    assert told["events"] == [entry.event_id for entry in entries(log) if entry.status == "dismissed"]
    assert with_evidence(log, videos) == list(STATUSES)


def test_dismissed_and_older_means_both_and_ids_go_alone(log, videos, ror):
    def told(*choice):
        return json.loads(ror("prune", "-p", log.root, "--dry-run", "--json", *choice).out)["by_status"]

    configure(log.root, recipe="cpu")
    assert told("--dismissed", "--older-than", "9") == {"dismissed": 1}
    assert told("--dismissed", "--older-than", "11") == {}
    assert told("--older-than", "9") == {"new": 1, "confirmed": 1, "dismissed": 1}
    assert "not both" in ror("prune", "-p", log.root, entries(log)[0].event_id, "--dismissed").err
    assert with_evidence(log, videos) == list(STATUSES)


@pytest.mark.parametrize("step", [write_outputs, lambda log: prune(log, Rules(keep_days=0))])
def test_an_earlier_pages_whole_copies_go(log, video, step):
    run(log, [video], [event(video)])
    copy = clip(log.root / "out" / "playable" / "whole.mp4").path
    step(log)
    assert not copy.exists()
