from types import SimpleNamespace

import numpy as np
import pytest

from ror_assets.perception.account import event_text
from ror_assets.perception.camera import CameraSetup
from ror_assets.perception.records import Box, Detection, Frame, Occurrence, Party, Spot
from ror_assets.perception.scene.appearance import party_of
from ror_assets.perception.watcher import Watcher
from ror_assets.project.stores import Stores
from ror_assets_tests.perception.films import BLUE, RED, crash, road, sliding, with_cars
from ror_assets_tests.perception.scripted_eyes import ScriptedEyes

CONTACT = 2.2
LEADS = {"crash": 12, "red vehicle": 9, "a person walking": 9}


@pytest.fixture
def eyes(tmp_path):
    return ScriptedEyes(Stores(tmp_path), LEADS)


def accident(eyes, action):
    watcher, ground = Watcher(CameraSetup(kind="fixed"), eyes), road()
    found = [one for time in np.arange(0, 6, 0.1).tolist() for one in watcher.feed(Frame(time, action(time, ground)))]
    (one,) = found + watcher.finish()
    return one


def side(time, ground):
    return crash(time, ground, CONTACT)


def in_line(speed):
    """The red car runs into the blue one, which has this speed to the right, and both are thrown aside."""

    def picture(time, ground):
        before, after = min(time - CONTACT, 0), sliding(time - CONTACT)
        red, blue = (
            (140 + 70 * before + 15 * after, 120 - 45 * after),
            (180 + speed * before + 50 * after, 120 + 45 * after),
        )
        return with_cars(ground, (RED, red), (BLUE, blue))

    return picture


def alone(time, ground):
    before, after = min(time - CONTACT, 0), sliding(time - CONTACT)
    return with_cars(ground, (RED, (160 + 70 * before + 10 * after, 120 + 60 * after)))


@pytest.mark.parametrize(
    ("action", "kind", "origins"),
    [
        (side, "side", {"left", "top"}),
        (in_line(20), "rear-end", {"left"}),
        (in_line(-50), "head-on", {"left", "right"}),
        (alone, "single", {"left"}),
    ],
)
def test_the_type_of_collision_the_approach_and_the_aftermath(eyes, action, kind, origins):
    found = accident(eyes, action)
    assert (found.collision_type, len(found.parties)) == (kind, 1 if kind == "single" else 2)
    assert {party.origin for party in found.parties} == origins
    assert {(party.manoeuvre, party.after) for party in found.parties} == {("straight", "rests")}
    # Nobody else has driven there, and one that crashes alone may have left the road.
    assert found.blocked is (None if kind == "single" else True)


def test_a_car_that_is_parked_beside_a_crash_takes_no_part(eyes):
    found = accident(eyes, lambda time, ground: alone(time, with_cars(ground, (BLUE, (160, 82)))))
    assert [party.origin for party in found.parties] == ["left"]
    assert found.situation != "vehicles collide"


def test_a_car_that_drives_by_unharmed_leaves_a_crash_a_single_one(eyes):
    found = accident(eyes, lambda time, ground: alone(time, with_cars(ground, (BLUE, (10 + 70 * time, 72)))))
    assert (found.situation, len(found.parties)) == ("vehicle crashes alone", 1)


@pytest.mark.parametrize(
    ("detected", "leads", "named"),
    [
        ("lorry", {"truck": 2, "a car.": 3, "a van": 3}, "lorry"),
        ("lorry", {"a car.": 9}, "car"),
        ("car", {"truck": 2, "a car.": 3, "a van": 3}, "car"),
        ("pedestrian", {"riding a motorcycle": 4, "riding a bicycle": 3, "walking": 2}, "motorcycle"),
        ("pedestrian", {"riding a motorcycle": 4, "walking": 4}, "pedestrian"),
    ],
)
def test_a_kind_is_named_where_both_models_bear_it_out(tmp_path, detected, leads, named):
    eyes = ScriptedEyes(Stores(tmp_path), leads)
    scene = SimpleNamespace(eyes=eyes, aspect=1, picture=lambda time: road())
    scene.embed = lambda time, box, size: eyes.embed_in(road(), size, box)
    assert party_of(scene, 0, Detection(detected, 0.95, Box(0.4, 0.4, 0.6, 0.6))).kind == named


def test_someone_who_stands_behind_a_crash_is_not_hit(eyes, monkeypatch):
    detect, bystander = eyes.detect_in, Detection("pedestrian", 0.99, Box(0.48, 0.42, 0.52, 0.54))
    monkeypatch.setattr(eyes, "detect_in", lambda *look: [*detect(*look), bystander])
    assert [party.kind for party in accident(eyes, alone).parties] == ["car"]


def test_no_colour_is_named_in_the_dark(eyes):
    assert accident(eyes, alone).parties[0].colour == "red"
    shade = np.full((240, 320, 1), 4, np.uint8)
    shade[80:190, :230] = 1
    dark = accident(eyes, lambda time, ground: alone(time, ground) // shade)
    assert dark.parties[0].colour is None


def test_a_party_without_a_colour_is_told_from_its_like_by_its_side():
    parties = Party("car", None, "right", "turning"), Party("car", "grey", "left", "straight")
    text = event_text([Occurrence("vehicles collide", 0, 1, 2, Spot(0.5, 0.5), 0.9, parties)])
    assert text.endswith("The car from the right was turning. The grey car was going straight.")
