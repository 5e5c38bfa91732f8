-- Videos that have left the annotations stay in the ledger, and the join leaves them out.
SELECT
    splits.split,
    count(DISTINCT splits.video_id) AS videos,
    count(*) AS items,
    count(DISTINCT splits.video_id) / sum(count(DISTINCT splits.video_id)) OVER () AS share_of_videos
FROM splits
INNER JOIN canonical_annotations ON splits.video_id = canonical_annotations.video_id
GROUP BY splits.split
ORDER BY list_position(['train', 'validation', 'holdout', 'excluded'], splits.split)
