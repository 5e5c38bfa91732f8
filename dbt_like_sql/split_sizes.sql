SELECT split, count(*) AS videos FROM splits GROUP BY split ORDER BY split
