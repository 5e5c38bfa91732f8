from dataclasses import replace

from ror_assets.preflight.planning.sample import TEST, Member, Sample
from ror_assets_tests.scripted import make_clip


def clip_of(name, seconds=10.0):
    clip = make_clip(name)
    return replace(clip, video=replace(clip.video, digest=name, duration=seconds))


def test_each_split_is_scaled_by_its_questions_and_clips_by_their_length(tmp_path):
    sizes = {"train": 30, "validation": 6, "holdout": 2, TEST: 9}
    clips = {f"{part}{n}": (part, clip_of(f"{part}{n}")) for part, size in sizes.items() for n in range(size)}
    members = [Member(name, part, 12, clip.video) for name, (part, clip) in clips.items()]
    to_report = [clip_of(f"clip{seconds}", seconds).video for seconds in (1, 2, 3, 4, 5, 6, 7, 8, 54)]
    sample = Sample(members, to_report, tmp_path)
    scale = sample.scale({"answers": "answering", "adapter": "training", "reports": "incidents"})

    assert {one.part: scale.of("answers", clips[one.video_id][1]) for one in sample.members} == {
        "train": 10,
        "validation": 2,
        "holdout": 1,
        TEST: 3,
    }
    assert (scale.of("adapter"), scale.of("answers")) == (10, 17 / 8)
    assert ([clip.duration for clip in sample.clips], scale.of("reports")) == ([2, 5, 8], 90 / 15)
