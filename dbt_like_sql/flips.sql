-- Holdout items on which another specialist beats the task's expected winner: all that a judge can gain.
-- An unreadable interval counts 0.
WITH gains AS (
    SELECT
        routed.task,
        routed.expected,
        max(coalesce(scores.score, 0))
        - max(coalesce(scores.score, 0)) FILTER (WHERE scores.system = routed.expected) AS gain
    FROM judge_verdicts AS routed
    JOIN scores ON scores.item_id = routed.item_id AND scores.subset = routed.subset
    WHERE
        routed.policy = 'routing'
        AND routed.subset = 'holdout'
        AND (scores.system = routed.expected OR scores.system IN (SELECT name FROM specialists))
    GROUP BY routed.task, routed.expected, routed.item_id
)

SELECT
    task,
    expected,
    count(*) AS items,
    count(*) FILTER (WHERE gain > 0) AS flips,
    count(*) FILTER (WHERE gain > 0) / count(*) AS flip_rate,
    avg(gain) FILTER (WHERE gain > 0) AS gain_per_flip,
    avg(gain) AS oracle_gain
FROM gains
GROUP BY task, expected
ORDER BY task, expected
