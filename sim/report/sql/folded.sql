-- Run ?1's call stacks as flamegraph.pl takes them: the frames, and then the innermost one's own cost.

CREATE TEMP TABLE folded_frames AS
SELECT stack, parent, value,
       replace(coalesce(function, '[' || basename(module) || ']', '[unknown]'), ';', ',') AS title
FROM stacks WHERE run = ?1 AND name = (SELECT name FROM cost);
CREATE INDEX folded_frames_by_parent ON folded_frames (parent);

WITH RECURSIVE path (stack, text, value) AS (
    SELECT stack, title, value FROM folded_frames WHERE parent IS NULL
    UNION ALL
    SELECT f.stack, text || ';' || title, f.value FROM path JOIN folded_frames f ON f.parent = path.stack
)
SELECT text || ' ' || sum(own)
FROM (SELECT text, value - (SELECT coalesce(sum(value), 0) FROM folded_frames WHERE parent = path.stack) AS own
      FROM path)
WHERE own > 0 GROUP BY text ORDER BY text;
