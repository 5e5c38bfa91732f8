import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

from ror_assets.errors import RorError
from ror_assets.perception.records import Fact, Party
from ror_assets.project.settings.facts import FactSettings
from ror_assets.project.stores import Stores
from ror_assets.reasoning.ask.inquiries import Inquiry, answer_each
from ror_assets.reasoning.ask.session import Champion, Session
from ror_assets.reasoning.claims.own_facts import Told, told_facts
from ror_assets.reasoning.records import Calibration, Route
from ror_assets.reasoning.specialists.models import Tuned
from ror_assets.reasoning.system import System
from ror_assets.reasoning.typed_questions import typed_question
from ror_assets.vlm import backends
from ror_assets.vlm.interface import Reply
from ror_assets_tests.scripted import ScriptedModel, make_clip
from ror_assets_tests.scripted_reader import ScriptedReader, measured

CAR, RIDER = Party("car", "white", "left", "turning", "rests"), Party("motorcycle", origin="top", after="rests")
EVENT = {"start": 3, "end": 6, "at": 4.0, "situation": "vehicles collide"}
CRASH = [
    measured("is overcast"),
    replace(
        measured("collide on the left", **EVENT, parties=(CAR, RIDER), all_parties=True, collision_type="side"),
        text="A white car and a motorcycle collide on the left of the picture.",
    ),
    *(
        Fact("a.mp4", topic, value, confidence=0.76, text=text, **EVENT)
        for topic, value, text in (
            ("impact", "side", "It is a side collision."),
            ("approach", "turning", "The white car was turning."),
            ("aftermath", "rests", "The white car comes to rest."),
        )
    ),
]
CALM = [measured("is overcast"), measured("A bus is in view"), measured("No collision")]
TRACE = "<scene>Wet at <0.1 seconds>.</scene>\n<evidence>\n<0.2 seconds> A van slows.\nHm.\n<0.8 seconds> It stands."


@pytest.fixture
def ask(tmp_path):
    def asked(question, facts, system=None, guess=False):
        senses, champion = SimpleNamespace(reader=lambda _: ScriptedReader()), system and Champion(system, tmp_path)
        session = Session(lambda *_: facts, FactSettings(), Stores(tmp_path), champion, senses=senses)
        return session.ask(make_clip().video, [typed_question("", question)], guess)[0]

    return asked


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("Is a scooter involved?", "Yes"),
        ("Is a pedestrian hit?", "No"),
        ("Does a red car crash?", "No"),
        ("Do three vehicles collide?", "No"),
        ("Is more than one vehicle involved?", "Yes"),
        ("Is there a crash at 00:04.5?", "Yes"),
        ("Is there a crash after 00:07?", "No"),
        ("Is it a rear-end collision?", "No"),
        ("Does the motorcycle come from the left?", "No"),
        ("Does the white car stop after the crash?", "Yes"),
        ("How many vehicles crash?\nA. One\nB. Two\nC. Three", "B"),
        ("How many vehicles crash?", "Two. A white car and a motorcycle were involved."),
        ("Where does the motorcycle come from?", "A motorcycle came from the top."),
        ("What kind of crash is it?", "It is a side collision."),
        ("What happens after the impact?", "The white car comes to rest."),
        ("When do they collide?", '{"start": "00:03.00", "end": "00:06.00"}'),
        ("Any acidents at this junction?", "Yes"),
        ("I'd like to know whether a motorbike was involved.", "Yes"),
        ("A bus crashed, right?", "No"),
        ("Was the white car moving?", "Yes"),
        ("What did the white car hit?", "A white car and a motorcycle were involved."),
        ("Did the CCTV capture a crash?", "Yes"),
        ("Was there a crash in this dashcam video?", "Yes"),
        ("Were any pedestrians or cyclists involved?", "No"),
        ("Was a motorcycle or bus involved?", "Yes"),
        ("Were two or more vehicles involved?", "Yes"),
        ("Was exactly one vehicle involved?", "No"),
        ("Was exactly one car involved?", "Yes"),
        ("How many motorcycles and cars were involved?", "Two."),
        ("How many cars were involved? A) 1 B) 2", "A"),
        ("Did the crash happen after 2 seconds?", "Yes"),
        ("Was there a crash in the first five seconds?", "Yes"),
        ("Was there a crash in the last 2 seconds?", "No"),
        ("What type of collision? A) rear-end B) head-on C) none of these", "C"),
        ("What type of collision? A) rear-end B) side C) rollover", "B"),
        ("Which did not happen? A) The two vehicles collided. B) A bus was hit by a car.", "B"),
        ("Which statement is incorrect? A) It is a head-on collision. B) It is a side collision.", "A"),
        ("What happened after the crash? A) The white car drove off. B) The white car came to rest.", "B"),
        ("Is there a crash? A) No B) Yes", "B"),
        ("Why does the lorry hit the car?", "No lorry was seen in the crash. At 00:04 a white car and a motorcycle"),
    ],
)
def test_the_part_of_the_account_that_is_asked_for(ask, question, said):
    answer = ask(question, CRASH)
    assert answer.answer.startswith(said)
    assert answer.known
    assert 0.7 < answer.confidence <= 0.95


@pytest.mark.parametrize("facts", [CRASH, CALM, []], ids=["crash", "calm", "no facts"])
@pytest.mark.parametrize(
    "question",
    ["Is the driver tired?", "Who is to blame?", "Does a car flip over?", "What is its speed?", "Is the light green?"],
)
def test_what_was_not_measured_is_not_known_and_is_guessed_only_on_request(ask, question, facts):
    plain, guessed = ask(question, facts), ask(question, facts, guess=True)
    assert plain.answer.startswith("Can't tell: ")
    assert not guessed.answer.startswith("Can't tell")
    assert (plain.known, guessed.known, plain.evidence) == (False, False, ())
    assert plain.confidence <= 0.5


@pytest.mark.parametrize(
    "question",
    [
        *("Is a taxi involved?", "Does a grey car crash?", "Is the road blocked?", "What colour is the motorcycle?"),
        *("Did the motorcycle hit the car?", "Which vehicle hit the other?", "Was there another crash afterwards?"),
        *("Did the car stop in time?", "Can the car still drive?", "Who filmed the crash?", "Was the car wrecked?"),
        *("Was the car hit on the left?", "Was the crash at a junction?", "What happened to the driver?"),
        *("Did the car crash on red?", "Where did the second car come from?"),
        *("Did the white car hit a motorcycle?", "Was the car T-boned?", "Was anyone hit?", "Which vehicle was hit?"),
        *("Did the car hit the camera?", "Did the car make contact with the road?", "Were any others involved?"),
        *("Was the car stationary?", "Was the car stopped at the time?", "Did the driver fail to stop?"),
        *("Was the crash before 00:03.50?", "Was the crash after 00:04.80?", "Was the crash at 17:45?"),
        *("Was the car on the right involved?", "Was the impact on the left side of the car?"),
        *("Was the crash in the middle of the video?", "Was there a crash on the motorway?"),
        *("Was there a crash at the roundabout?", "Was a bus or a tram involved?"),
        "What happened? A) a rear-end collision B) a head-on collision C) the driver fell asleep",
        "What type of collision? A) head-on B) other",
        "When does the crash happen? A) 00:01 B) 00:07 C) 00:09",
        "How many vehicles were involved? A) one B) three or more",
        "Why did the car stop? A) The signal was red for it. B) The two vehicles collided.",
        "What happened before the crash? A) The two vehicles collided. B) The driver fell asleep.",
    ],
)
def test_a_detail_that_the_account_leaves_open_is_not_known(ask, question):
    assert not ask(question, CRASH).known


DAY = [*CALM, measured("daytime"), measured("camera is fixed")]
ALONE = [replace(CRASH[1], value="single", parties=(CAR,), collision_type="single")]
BLOCKED = [*CRASH[:1], replace(CRASH[1], blocked=True)]
DRIVE = [*CALM, measured("slows down")]
WRONG_WAY = [
    *CALM,
    Fact("a.mp4", "hazard", "wrong way", 1, 5, 0.9, "So it is.", 2, parties=(CAR,), situation="wrong way"),
]
TOLD = told_facts(
    "a.mp4",
    [
        Told("The signal is red for the van.", (2.0, 3.5), 0.9),
        Told("A bus waits at the stop. Two people get off."),
        Told("The van travels at 62 km/h.", (1, 3)),
        Told("The van hits a cyclist.", (4, 4.5)),
    ],
)
UNKNOWN = "Can't tell"


@pytest.mark.parametrize(
    ("facts", "question", "said"),
    [
        (DAY, "Does the CCTV show a bus?", "Yes"),
        (DAY, "Does the CCTV show a lorry?", UNKNOWN),
        (DAY, "Is this CCTV footage?", "Yes"),
        (DAY, "Is there a bus in daylight?", "Yes"),
        (DAY, "Are there pedestrians in daylight?", UNKNOWN),
        (DAY, "Was anyone walking in daylight?", UNKNOWN),
        (CALM, "What type of collision occurred? A) rear-end B) head-on C) rollover", "No crash was seen."),
        (CALM, "Where is the crash barrier?", UNKNOWN),
        (CALM, "Where is the speed bump?", UNKNOWN),
        (ALONE, "Was another vehicle involved?", "No"),
        (ALONE, "Was a second car involved?", "No"),
        (ALONE, "Did the cars collide?", UNKNOWN),
        (ALONE, "Did they collide?", UNKNOWN),
        (ALONE, "Did the car hit someone?", UNKNOWN),
        (BLOCKED, "Is the road blocked afterwards?", "Yes"),
        (BLOCKED, "Is the road blocked before the crash?", UNKNOWN),
        (BLOCKED, "Is the road blocked at 00:01?", UNKNOWN),
        (BLOCKED, "Are all lanes blocked?", UNKNOWN),
        (BLOCKED, "Was the camera blocked?", UNKNOWN),
        (DRIVE, "Does the car brake?", "Yes"),
        (DRIVE, "Does the car ahead brake?", UNKNOWN),
        (DRIVE, "Is the car in front stationary?", UNKNOWN),
        (DRIVE, "When does the car in front brake?", UNKNOWN),
        (DRIVE, "Is a car approaching from behind?", UNKNOWN),
        (WRONG_WAY, "Which vehicle is involved in the incident?", "At 00:02 so it is"),
        (WRONG_WAY, "Is a white car involved in the incident?", "Yes"),
        (TOLD, "Is the signal red for the van?", "Yes"),
        (TOLD, "Is the signal red for the bus?", UNKNOWN),
        (TOLD, "Does a truck wait at the stop?", UNKNOWN),
        (TOLD, "Does the cyclist hit a van?", UNKNOWN),
        (TOLD, "When is the signal red?", '{"start": "00:02.00"'),
        (TOLD, "When is the signal green?", UNKNOWN),
        (TOLD, "How many vans are there?", UNKNOWN),
        (TOLD, "How many people get off the bus?", "A bus waits at the stop. Two people get off."),
        (TOLD, "How many people get on the bus?", UNKNOWN),
        (TOLD, "What colour is the van?", UNKNOWN),
        (TOLD, "Who drives the van?", UNKNOWN),
        (TOLD, "How fast is the van going?", "From 00:01 to 00:03 the van travels at 62 km/h."),
        ([*CALM, *TOLD], "Who was involved in the crash?", "From 00:04 to 00:04.50 the van hits a cyclist."),
        ([*CALM, *TOLD], "What happened before the crash?", "Can't tell: your facts tell of a crash"),
        ([*CALM, *TOLD], "Is there an incident?", "Can't tell: your facts tell of a crash"),
        ([*CALM, *told_facts("a.mp4", [Told("No collision occurs.")])], "When is the crash?", "No crash was seen."),
    ],
)
def test_an_answer_is_known_only_if_all_of_the_question_was_read(ask, facts, question, said):
    answer = ask(question, facts)
    assert answer.answer.startswith(said)
    assert answer.known != said.startswith(UNKNOWN)


def test_a_short_name_in_the_facts_file_is_resolved_among_all_the_videos(tmp_path):
    file, paths = tmp_path / "facts.csv", {f"{side}/1.mp4": tmp_path / side / "1.mp4" for side in ("north", "south")}
    session = Session(lambda *_: [], FactSettings(), Stores(tmp_path), keep_loaded=False, facts_file=file)
    file.write_text("video_id,text\n1,A van stops.\nsouth/1.mp4,A bus waits.\n")
    with pytest.raises(RorError, match="'1' could be"):
        list(answer_each(session, [Inquiry(name, path, ()) for name, path in paths.items()], 10))
    assert session.told_about({"1": paths["south/1.mp4"]}) == {"1": [Told("A van stops."), Told("A bus waits.")]}


@pytest.mark.parametrize(
    ("value", "kind", "whether", "where"),
    [
        ("wrong way", "car", "Is a car going against the traffic?", "Where does the car go the wrong way?"),
        ("stopped vehicle", "lorry", "Is a truck stationary in a lane?", "Where is the stopped vehicle?"),
        ("person on the road", "pedestrian", "Is anyone walking on the motorway?", "Where is the person?"),
    ],
)
def test_a_hazard_is_told_where_it_was_reported_and_never_denied(ask, value, kind, whether, where):
    hazard = Fact("a.mp4", "hazard", value, 1, 5, 0.9, "So it is.", 2, 0.9, parties=(Party(kind),), situation=value)
    assert ask(whether, [*CALM, hazard]).answer == "Yes"
    assert ask(where, [*CALM, hazard]).answer == "At 00:02 so it is on the right of the picture."
    assert not ask(whether, CALM).known


@pytest.mark.parametrize("confidence", [0.3, 0.52])
def test_an_unsure_report_is_not_contradicted(ask, confidence):
    for question in ("Is there a crash?", "Is a motorcycle involved?", "Is it a T-bone?"):
        assert ask(question, [replace(CRASH[1], confidence=confidence)]).answer == "Yes"
        assert not ask(question, [replace(CALM[-1], confidence=confidence)]).known


@pytest.mark.parametrize(
    ("camera", "confidence", "known"),
    [("is fixed", 0.96, True), ("is fixed", 0.9, False), ("is in a car", 0.85, True), ("is in a car", 0.8, False)],
)
def test_a_crash_is_not_denied_where_something_looked_like_one(ask, camera, confidence, known):
    facts = [measured(f"camera {camera}"), replace(measured("No collision"), confidence=confidence)]
    for question in ("Is there a collision?", "When does the crash happen?", "Was a motorcycle involved?"):
        assert ask(question, facts).known is known


def test_parties_from_one_side_are_told_together(ask):
    answer = ask("Where did they come from?", [replace(CRASH[1], parties=(CAR, CAR))])
    assert answer.answer == "Two white cars came from the left."


def test_the_facts_give_an_event_before_its_details(ask):
    shown = ask("Is there a crash?", CRASH[::-1]).facts
    assert all(fact.text[1:] in line for fact, line in zip(CRASH, shown, strict=True))


def test_a_kind_is_denied_only_where_every_party_is_named(ask):
    assert not ask("Is a bus involved?", [replace(CRASH[1], parties=(CAR,), all_parties=False)]).known


@pytest.mark.parametrize(
    "question",
    ["When is the crash?", "Why do they collide?", "Is the crash on the left?", "Is the road blocked afterwards?"],
)
def test_a_false_premise_is_named(ask, question):
    answer = ask(question, CALM)
    assert (answer.answer, answer.known, answer.ground) == ("No crash was seen.", True, "false_premise")


def champion(score=0.9):
    specialists = [
        Tuned(name=name, model={"name": "small"}, target=target, adapter=name, answering={"confidence": False})
        for name, target in (("reason", "trace"), ("recite", "answer"))
    ]
    return System(
        frames={"count": 2, "size": 64},
        specialists=specialists,
        judge_model={"name": "large"},
        judge={"model": "large", "policy": "routing"},
        routes=[Route("bcq", 1, "reason", score), Route("bcq", 2, "recite", score)],
        calibration=Calibration(),
    )


@pytest.fixture
def model(monkeypatch):
    """It says Yes to everything. `shows` is its probability for the option that the video shows this."""

    def pick(clip, choice):
        shown = re.search(r"(\w)\. The video shows that this answer is right", choice.prompt)[1]
        favoured = scripted.letter or shown
        return tuple(scripted.shows if one == favoured else (1 - scripted.shows) / 2 for one in choice.options)

    scripted = ScriptedModel(lambda clip, request: Reply("Yes", TRACE), pick)
    scripted.shows, scripted.letter, scripted.opened = 0.96, None, []
    monkeypatch.setattr(
        backends, "backend_for", lambda _, stores, adapter: scripted.opened.append(adapter and adapter.name) or scripted
    )
    return scripted


def test_a_model_that_is_sure_of_what_it_sees_is_believed_and_one_that_cannot_win_is_not_run(ask, model):
    answer = ask("Is the light green?", CALM, champion())
    assert (answer.answer, answer.known, answer.confidence, answer.given_by) == ("Yes", True, 0.96, "reason")
    assert answer.evidence == ("<0.2 seconds> A van slows.", "<0.8 seconds> It stands.")
    assert "recite" not in model.opened


@pytest.mark.parametrize(("shows", "letter"), [(0.7, None), (0.99, "A")], ids=["unsure", "likes a letter"])
def test_a_model_is_held_to_its_own_probabilities(ask, model, shows, letter):
    model.shows, model.letter = shows, letter
    assert ask("Is the light green?", CALM, champion()).answer.startswith("Can't tell: the model is not sure enough")
    guessed = ask("Is the light green?", CALM, champion(), guess=True)
    assert (guessed.answer, guessed.known, guessed.given_by) == ("Yes", False, "reason")


def test_no_model_is_opened_for_what_the_facts_settle_nor_one_that_validation_found_weak(ask, model):
    assert ask("Is there a crash?", CALM, champion()).answer == "No"
    assert not ask("Is the light green?", CALM, champion(score=0.6)).known
    assert model.opened == []


def test_a_sure_model_cannot_contradict_the_report(ask, model):
    model.reply = lambda clip, request: Reply("A van hits a bus.", TRACE)
    assert ask("What happens?", CALM, champion()).answer == "No collision occurs."
