-- An item that breaks two rules of one class counts once. The task 'all' sums the others.
SELECT
    defect,
    CASE WHEN grouping(canonical_annotations.task) = 1 THEN 'all' ELSE canonical_annotations.task END AS task,
    count(DISTINCT annotation_audit.item_id) AS flagged,
    count(DISTINCT canonical_annotations.item_id) AS items,
    count(DISTINCT annotation_audit.item_id) / count(DISTINCT canonical_annotations.item_id) AS share
FROM canonical_annotations
CROSS JOIN (VALUES ('invisible_source'), ('timestamp'), ('unanchored'), ('contradiction')) AS defects (defect)
LEFT JOIN annotation_audit USING (item_id, defect)
GROUP BY GROUPING SETS ((defect), (defect, canonical_annotations.task))
ORDER BY 1, 2
