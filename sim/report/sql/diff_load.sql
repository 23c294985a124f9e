-- Takes in side ?1, which the user calls ?2, from its baseline ?3.

SELECT 'neither a pmusim database nor a whole baseline' WHERE NOT json_valid(?3);
SELECT 'neither a pmusim database nor a baseline' WHERE ?3 ->> 'pmusim_baseline' IS NULL;
SELECT 'the baseline was written by a newer pmusim' WHERE ?3 ->> 'pmusim_baseline' <> 1;

SELECT printf('the baseline''s "%s" is missing, or is not an object', value)
FROM json_each('["run", "settings", "totals", "regions", "functions"]')
WHERE json_type(?3, '$.' || value) IS NOT 'object';

SELECT printf('the baseline''s "%s" is not an object', key)
FROM (SELECT * FROM json_each(?3, '$.regions') UNION ALL SELECT * FROM json_each(?3, '$.functions'))
WHERE type <> 'object';

INSERT INTO sides VALUES (?1, ?2, ?3 -> 'run', ?3 ->> 'all_functions', ?3 ->> '$.run.exit_status');

SELECT 'the baseline''s exit_status is not a number' FROM sides
WHERE side = ?1 AND typeof(exit_status) NOT IN ('integer', 'null');

SELECT 'the baseline''s "notices" is not a list of objects that have a note'
WHERE json_type(?3, '$.notices') <> 'array' OR EXISTS (
    SELECT * FROM json_each(?3, '$.notices')
    WHERE CASE type WHEN 'object' THEN json_type(value, '$.note') END IS NOT 'text');

INSERT INTO notices SELECT ?1, value ->> 'note', value ->> 'gap' FROM json_each(?3, '$.notices');

INSERT INTO facts
SELECT ?1, CASE key WHEN 'part' THEN 'part measured' WHEN 'pins' THEN 'placement by --pin'
                    WHEN 'ideals' THEN 'cost removed by --ideal'
                    WHEN 'layouts' THEN 'number of layouts' ELSE key END,
       iif(key = 'part', coalesce(value, 'all'), value)
FROM json_each(?3, '$.run') WHERE key NOT IN ('name', 'machine', 'exit_status', 'code_places')
UNION ALL SELECT ?1, 'machine''s ' || key, value FROM json_each(?3, '$.settings')
          WHERE key NOT GLOB 'profile.*';

INSERT OR IGNORE INTO regions SELECT key, ?1 FROM json_each(?3, '$.regions');

-- Few of a region's counts are ever compared. One region is kept whole, to suggest names from.
INSERT INTO counts
SELECT 'run', key, '', ?1, value FROM json_each(?3, '$.totals')
UNION ALL SELECT 'region', c.key, r.key, ?1, c.value
          FROM json_each(?3, '$.regions') r, json_each(r.value) c
          WHERE c.key IN (SELECT name FROM headline UNION SELECT name FROM limits)
             OR r.key = (SELECT min(region) FROM regions WHERE side = ?1)
UNION ALL SELECT 'function', c.key, f.key, ?1, c.value
          FROM json_each(?3, '$.functions') f, json_each(f.value) c;

SELECT printf('the baseline''s %s is not a count: %s', name, quote(value))
FROM counts WHERE side = ?1 AND (typeof(value) NOT IN ('integer', 'null') OR value < 0);

SELECT printf('the baseline has %s%s twice', name, ' of ' || nullif(subject, ''))
FROM counts WHERE side = ?1 GROUP BY scope, name, subject HAVING count(*) > 1;

SELECT 'the baseline''s "margins" is not a list of objects that have an "of"'
WHERE json_type(?3, '$.margins') <> 'array' OR EXISTS (
    SELECT * FROM json_each(?3, '$.margins')
    WHERE CASE type WHEN 'object' THEN json_type(value, '$.of') END IS NOT 'object');

INSERT OR REPLACE INTO margins
SELECT m.key, coalesce(r.value ->> 'region', ''), ?1, m.value
FROM json_each(?3, '$.margins') r, json_each(r.value, '$.of') m;

SELECT printf('the baseline''s margin of %s is not a count: %s', name, quote(margin))
FROM margins WHERE side = ?1 AND (typeof(margin) <> 'integer' OR margin < 0);
