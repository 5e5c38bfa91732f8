from ror_assets.project.settings.answering import JudgeSettings
from ror_assets.reasoning.judge.routing import routing_table
from ror_assets.scoring.records import ItemScore


def rankings(means, **settings):
    """From each system's score on each task that it answers, on four videos: too few for a task to change hands."""
    scores = [
        ItemScore(system, "validation", f"{task}{video}", f"{video}.mp4", task, mean)
        for system, tasks in means.items()
        for task, mean in tasks.items()
        for video in range(4)
    ]
    judge = JudgeSettings(model="judge", outside={"theirs": {"path": "theirs.csv"}}, **settings)
    routes = routing_table(scores, ["reason", "recite"], judge, ["bcq", "open_qa"])
    return {task: [route.system for route in routes if route.task == task] for task in ("bcq", "open_qa")}


OURS = {"reason": {"bcq": 0.8, "open_qa": 0.2}, "recite": {"bcq": 0.9, "open_qa": 0.3}}


def test_a_submission_does_not_lead_for_answering_only_the_task_whose_scores_run_high():
    assert rankings(OURS | {"theirs": {"bcq": 0.7}})["bcq"] == ["recite", "reason", "theirs"]


def test_a_submission_does_not_trail_for_answering_only_the_task_whose_scores_run_low():
    assert rankings(OURS | {"theirs": {"open_qa": 0.4}})["open_qa"] == ["theirs", "recite", "reason"]


def test_a_submission_that_leads_on_one_task_does_not_shield_a_beaten_favourite_on_another():
    found = rankings(OURS | {"theirs": {"open_qa": 0.4}}, favourite="reason")
    assert found["bcq"][0] == "recite"
