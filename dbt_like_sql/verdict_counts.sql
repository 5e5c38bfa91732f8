-- How each policy settled each task: whose answer it took, and on what ground.
SELECT
    policy,
    subset,
    task,
    ground,
    winner,
    count(*) AS items,
    count(*) FILTER (WHERE winner <> expected) AS against_expected,
    count(*) FILTER (WHERE NOT saw_video) AS without_video
FROM judge_verdicts
GROUP BY policy, subset, task, ground, winner
ORDER BY policy, subset, task, ground, winner
