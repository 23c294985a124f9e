-- The sweep that run ?1 is a point of, as one JSON object, or null. That is every point that differs
-- from the run only in its trace and in settings that were varied.

CREATE TEMP TABLE fixed AS
SELECT key, value FROM settings WHERE run = ?1 AND key NOT IN (SELECT key FROM point_keys);
CREATE INDEX fixed_by_key ON fixed (key);

CREATE TEMP TABLE alike AS
SELECT run, trace, trace_hash || basename(rtrim(trace, '/')) AS content, cycles
FROM runs JOIN points USING (run)
WHERE status = 'complete'
  AND (options, version) = (SELECT options, version FROM runs JOIN points USING (run) WHERE run = ?1)
  AND NOT EXISTS (SELECT * FROM settings s CROSS JOIN fixed f USING (key)
                  WHERE s.run = runs.run AND s.value <> f.value);

-- A trace may have been reached by several paths, and a path may have held several traces. Of
-- those, the run's own is shown, or else the newest.
CREATE TEMP TABLE plotted AS
WITH named AS (
    SELECT content, trace, max(iif(run = ?1, 1e18, run)) AS rank FROM alike GROUP BY content
), chosen AS (
    SELECT content, trace, max(rank) FROM named GROUP BY trace
)
SELECT run, chosen.trace, cycles, count(*) OVER () AS whole FROM alike JOIN chosen USING (content)
ORDER BY abs(run - ?1) LIMIT 1000;

CREATE TEMP TABLE plotted_totals AS
SELECT run, name, CASE WHEN count(value) = count(*) THEN sum(value) END AS value
FROM plotted CROSS JOIN stats USING (run) GROUP BY run, name;

-- With no < in it, nothing in the data can end the script element that holds it.
SELECT iif((SELECT count(*) FROM plotted) < 2, 'null', replace(json_object(
    'whole', (SELECT whole FROM plotted),
    'axes', json((SELECT json_group_array(json_object('key', key, 'values', json((
        SELECT json_group_array('' || value) FROM (
            SELECT DISTINCT value, magnitude FROM plotted JOIN point_values v USING (run)
            WHERE v.key = k.key ORDER BY magnitude, value)))))
        FROM (SELECT key FROM point_keys ORDER BY rowid) k)),
    'points', json((SELECT json_group_array(json_object('run', run, 'trace', trace, 'settings', json((
        SELECT json_group_object(key, '' || value) FROM point_values v WHERE v.run = p.run))))
        FROM plotted p)),
    'totals', json((SELECT json_group_object(name, json(by_run)) FROM (
        SELECT name, json_group_object('' || run, value) AS by_run FROM plotted_totals GROUP BY name
        HAVING min(value) < max(value)
            OR name IN ('cycles', 'instructions', 'l1d_misses', 'l2_misses', 'branch_misses'))))
), '<', '\u003c'));
