from ror_assets.incidents.log import edits
from ror_assets.incidents.log.dismissals import by_camera, dismissals_in
from ror_assets_tests.incidents.log.logged import clip, event, run


def test_a_repeat_of_a_crash_teaches_nothing_nor_does_an_alarm_that_would_hide_a_confirmed_one(log, tmp_path):
    video = clip(tmp_path / "north" / "long.mp4", seconds=60)
    verdicts = {
        2: ("confirmed", 0.8, 0.2),
        6: ("dismissed", 0.6, 0.9),
        20: ("dismissed", 0.9, 0.2),
        30: ("dismissed", 0.7, 0.2),
        40: ("dismissed", 0.95, 0.6),
    }
    events = [event(video, at, confidence, x=x, view="one") for at, (_, confidence, x) in verdicts.items()]
    for entry in run(log, [video], [*events, event(video, 50, view="one")], evidence=False):
        if entry.details.contact in verdicts:
            edits.edit(log, entry.event_id, 1, "Ana", status=verdicts[entry.details.contact][0])
    (alarms,) = by_camera(dismissals_in(log)).values()
    assert sorted((one.confidence, one.x) for one in alarms) == [(0.7, 0.2), (0.95, 0.6)]
