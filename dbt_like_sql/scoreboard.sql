-- A row for each system, best first. As in the official evaluator, an item without a score is left out of its
-- task's mean, a task with no scored item counts as 0, and the leaderboard leaves out localisation.
WITH by_task AS (
    SELECT
        system,
        task,
        coalesce(avg(score), 0) AS score,
        count(*) AS items,
        count(*) - count(score) AS unreadable
    FROM scores
    WHERE subset = 'holdout'
    GROUP BY system, task
)
SELECT
    system,
    avg(score) FILTER (task <> 'temporal_localization') AS leaderboard_mean,
    avg(score) AS mean,
    max(score) FILTER (task = 'bcq') AS bcq_accuracy,
    max(score) FILTER (task = 'mcq') AS mcq_accuracy,
    max(score) FILTER (task = 'bcq_openended') AS bcq_openended_bertscore_f1,
    max(score) FILTER (task = 'mcq_openended') AS mcq_openended_bertscore_f1,
    max(score) FILTER (task = 'open_qa') AS open_qa_bertscore_f1,
    max(score) FILTER (task = 'scene_description') AS scene_description_bertscore_f1,
    max(score) FILTER (task = 'video_summarization') AS video_summarization_bertscore_f1,
    max(score) FILTER (task = 'temporal_localization') AS temporal_localization_miou,
    max(score) FILTER (task = 'temporal_description') AS temporal_description_bertscore_f1,
    max(score) FILTER (task = 'causal_linkage') AS causal_linkage_bertscore_f1,
    CAST(sum(items) AS BIGINT) AS items,
    CAST(sum(unreadable) AS BIGINT) AS unreadable
FROM by_task
GROUP BY system
ORDER BY leaderboard_mean DESC, system
