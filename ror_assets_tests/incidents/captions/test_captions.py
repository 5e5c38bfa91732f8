import json

import pytest

from ror_assets.errors import RorError
from ror_assets.incidents.captions.asking import sentences
from ror_assets.incidents.captions.frames import caption_frames, reference_frames
from ror_assets.project.settings.incidents import CaptionSettings
from ror_assets.video.frames import decode_clip
from ror_assets.vlm.interface import Abilities, Reply
from ror_assets_tests.incidents.made import film
from ror_assets_tests.scripted import ScriptedModel


def scene(caption="A road."):
    return json.dumps({"caption": caption, "objects": ["animal"]})


@pytest.mark.parametrize(("count", "frames"), [(30, [10, 20, 30]), (31, [10, 20, 30, 31]), (3, [3]), (1, [1])])
def test_the_last_frame_of_every_segment_is_captioned(count, frames):
    assert reference_frames(count, 10) == frames


def test_the_model_sees_the_frame_that_the_record_names(tmp_path):
    model = ScriptedModel(lambda clip, request: scene(f"{round(decode_clip(clip).images.mean() / 5)} cars."))
    captions = caption_frames(model, [film(tmp_path)], CaptionSettings(every=10))
    assert [(caption.frame, caption.time, caption.caption, caption.objects) for caption in captions] == [
        (frame, pytest.approx((frame - 1) / 10), f"{frame} cars.", ("animal",)) for frame in (10, 20, 30, 35)
    ]


def test_a_heatmap_is_stacked_and_explained_only_where_there_is_one(tmp_path):
    videos, gaze = [film(tmp_path, "a", 5), film(tmp_path, "b", 6)], film(tmp_path, "gaze", 5)
    model = ScriptedModel(lambda clip, request: scene())
    caption_frames(model, videos, CaptionSettings(), heatmaps={"a": gaze})
    assert [batch.clip.beneath for batch in model.batches] == [gaze, None]
    assert ["bottom half" in batch.requests[0].prompt for batch in model.batches] == [True, False]


@pytest.mark.parametrize("held", [True, False])
def test_a_schema_is_sent_only_to_a_back_end_that_takes_one(tmp_path, held):
    reply = '```json\n{"caption": "A deer\\nruns.", "objects": ["deer", "deer"]}\n```'
    model = ScriptedModel(lambda clip, request: reply, abilities=Abilities(schema=held, start=False))
    (caption,) = caption_frames(model, [film(tmp_path, frames=3)], CaptionSettings(thinking=True))
    assert (caption.caption, caption.objects) == ("A deer runs.", ("deer",))
    assert [(bool(request.schema), request.start, request.thinking) for request in model.requests] == [
        (held, "", False)
    ]


@pytest.mark.parametrize(
    ("text", "kept"), [("A car stops. A man is", "A car stops."), ("A car stops in the", "A car stops.")]
)
def test_a_cut_off_caption_ends_cleanly(text, kept):
    assert sentences(Reply(text, finish="length")) == kept


def test_a_frame_that_does_not_decode_fails_alone(tmp_path, monkeypatch):
    def decode(clip):
        if clip.video.video_id == "a" and clip.indices == (29,):
            raise RorError("The frame is damaged.")

    class ReadsAhead(ScriptedModel):
        def generate(self, batches):
            for batch in batches:
                decode(batch.clip)
            return super().generate(batches)

    monkeypatch.setattr("ror_assets.incidents.captions.asking.decode_clip", decode)
    videos = [film(tmp_path, name, frames) for name, frames in (("a", 40), ("gone", 10), ("c", 11))]
    videos[1].path.unlink()
    captions = caption_frames(ReadsAhead(lambda clip, request: scene()), videos, CaptionSettings(every=10))
    assert len(captions) == 7
    assert [(caption.video_id, caption.frame) for caption in captions if caption.failure] == [("a", 30), ("gone", 10)]


def test_a_fault_of_the_model_stops_the_run(tmp_path):
    def reply(clip, request):
        raise RorError("The server is down.")

    with pytest.raises(RorError, match="server is down"):
        caption_frames(ScriptedModel(reply), [film(tmp_path)], CaptionSettings())
