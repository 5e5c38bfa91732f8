from ror_assets.incidents.live.sifting import Sieve
from ror_assets.perception.records import Occurrence, Spot


def seen(situation, at):
    return Occurrence(situation, at - 1, at, at + 1, Spot(0.5, 0.5), 0.9)


def test_an_accident_passes_at_once_and_takes_the_hazard_that_led_into_it_along():
    sieve, crash, other = Sieve(), seen("vehicles collide", 11), seen("near miss", 3)
    assert sieve.sift([other, seen("near miss", 10)], 12) == []
    assert sieve.sift([crash], 12.5) == [crash]
    assert sieve.sift([], 30) == [other]


def test_people_who_cross_together_are_one_event_and_nothing_waits_at_the_end():
    first = seen("pedestrian crosses", 3)
    assert Sieve().sift([first, seen("pedestrian crosses", 4)], None) == [first]


def test_a_danger_that_lasts_does_not_wait_for_its_accident():
    urgent = [seen("wrong way", 3), seen("person on the road", 3)]
    assert Sieve().sift([*urgent, seen("near miss", 3)], 4) == urgent
