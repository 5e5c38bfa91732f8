import json
from dataclasses import replace

import pytest

from ror_assets.incidents.events.measured import events_of, report_of
from ror_assets.incidents.events.writing import contradicts, rewrite_events
from ror_assets.perception.facts import facts_of
from ror_assets.perception.records import Condition, Manoeuvre, Occurrence, Party, Seen, Spot
from ror_assets.project.settings.incidents import IncidentSettings, WriterSettings
from ror_assets.video.probe import probe
from ror_assets.vlm.interface import Reply
from ror_assets_tests.scripted import ScriptedModel
from ror_assets_tests.video_files import write_video

CARS = (Party("car", "red", "left"), Party("bus", "white", "top"))
CRASH = Occurrence("vehicles collide", 1.0, 2.0, 3.5, Spot(0.2, 0.5), 0.9, CARS)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return probe(write_video(tmp_path_factory.mktemp("videos") / "a.mp4", 120))


def seen(*occurrences, camera="fixed", manoeuvres=()):
    conditions = (Condition("light", "night", 0, 12, 0.9), Condition("weather", "rain", 0, 12, 0.9))
    moves = tuple(Condition("ego", one.name, one.start, one.end, 0.9) for one in manoeuvres)
    occurrences = tuple(replace(one, camera=camera, conditions=conditions + moves) for one in occurrences)
    return Seen("a", 12, camera, (), conditions, manoeuvres, (), (), occurrences)


def crossing(start, side="left", confidence=0.9):
    party = (Party("pedestrian", origin=side),)
    return Occurrence("pedestrian crosses", start, start + 1, start + 2, Spot(0.5, 0.6), confidence, party, ego=True)


def test_a_report_on_a_fixed_camera_says_what_was_measured_and_has_no_ego_car(video):
    (event,) = events_of(seen(CRASH), video, IncidentSettings())
    report = report_of(seen(CRASH), video, [event]).report
    assert report.reason == "A red car from the left and a white bus from the top collide on the left of the picture."
    assert report.caption_before == "A fixed camera shows a road at night."
    assert (report.onset_frame, report.ego_involved, report.vehicles, report.severity[0]) == (11, 0, 2, "4")


def test_people_who_cross_together_are_one_event_and_an_accident_is_the_gravest(video):
    hit = replace(
        CRASH, situation="ego hits cyclist", at=10.0, start=9.0, end=11.0, parties=(Party("cyclist"),), ego=True
    )
    ride = seen(
        crossing(0), crossing(1), crossing(5, "right"), crossing(6, confidence=0.2), crossing(8), hit, camera="moving"
    )
    events = events_of(ride, video, IncidentSettings())
    assert [event.text for event in events] == [
        "Two pedestrians cross in front of the ego-car from the left.",
        "A pedestrian crosses in front of the ego-car from the right.",
        "The ego-car collides with a cyclist.",
    ]
    report = report_of(ride, video, events).report
    assert (report.label, report.severity[0], report.cyclists) == ("ego-car hits a crossing cyclist", "3", 1)


@pytest.mark.parametrize(
    ("manoeuvres", "number"), [((), "1"), ((Manoeuvre("stops", 3, 12),), "2"), ((Manoeuvre("stops", 0, 12),), "2")]
)
def test_whether_the_car_went_on_decides_the_severity(video, manoeuvres, number):
    ride = seen(
        replace(CRASH, situation="ego hits vehicle", parties=CARS[:1], ego=True), camera="moving", manoeuvres=manoeuvres
    )
    assert events_of(ride, video, IncidentSettings())[0].severity[0] == number


def test_facts_deny_what_was_looked_for_and_not_found():
    texts = {fact.text: fact.confidence for fact in facts_of(seen(crossing(0, confidence=0.4), camera="moving"))}
    assert texts["No pedestrian crosses in front of the car."] == 0.6
    assert "No collision occurs." in texts
    assert "A red car and a white bus collide on the left of the picture." in {
        one.text for one in facts_of(seen(CRASH))
    }


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("A red car runs the light and hits a white bus near the pedestrian crossing.", False),
        ("A car crashes into a lorry.", True),
        ("A blue car hits a bus.", True),
        ("A bus hits the ego-car.", True),
        ("A car narrowly avoids hitting a bus.", True),
        ("The two do not collide.", True),
        ("The red car almost stops, and then hits the bus.", False),
        ("A car hits a bus at 60 km/h.", True),
    ],
)
def test_a_writers_sentence_is_checked_against_the_measurements(video, text, wrong):
    assert contradicts(text, events_of(seen(CRASH), video, IncidentSettings())[0]) is wrong


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ({"text": "The car hits the bus, and flips.", "label": "car flipped over"}, ("text", "label")),
        ({"text": "A pedestrian is hit.", "label": "ego-car hits a pedestrian"}, ()),
    ],
)
def test_a_writer_sees_the_facts_and_only_what_fits_them_stands(video, said, kept):
    (event,) = events_of(seen(CRASH), video, IncidentSettings())
    shown = []

    def reply(clip, request):
        shown.append(clip)
        return Reply(json.dumps({"before": "A wet junction.", **said}))

    (written,) = rewrite_events(ScriptedModel(reply), [event], [video], WriterSettings(frames=3))
    assert written == replace(event, before="A wet junction.", **{field: said[field] for field in kept})
    assert event.text in shown[0].facts
    assert shown[0].indices == (0, 17, 35)


@pytest.mark.parametrize(("kind", "words"), [("car", "Two cars"), ("lorry", "Two lorries"), ("bus", "Two buses")])
def test_two_alike_are_named_once(video, kind, words):
    (event,) = events_of(seen(replace(CRASH, parties=(Party(kind),) * 2)), video, IncidentSettings())
    assert event.text == f"{words} collide on the left of the picture."


@pytest.mark.parametrize(("why", "said"), [("too_few_frames", "under 2 frames a second"), ("blank", "blank")])
def test_a_video_that_could_show_no_crash_gets_no_all_clear(video, why, said):
    slow = replace(seen(), **{why: True})
    assert said in report_of(slow, video, []).failure
    assert "collision" not in {fact.topic for fact in facts_of(slow)}
