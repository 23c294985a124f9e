-- Finds what keeps the comparison from being judged, which must never look like a pass.

INSERT INTO obstacles
SELECT printf(CASE gap WHEN 'crash' THEN '%s is of a program that crashed: %s'
                       WHEN 'counters' THEN '%s is of a program that was given false counts: %s'
                       WHEN 'regions' THEN '%s lacks some of its regions: %s'
                       ELSE '%s lacks part of the program''s work: %s' END, label, note)
FROM notices JOIN sides USING (side)
WHERE gap <> 'regions' OR (gap = 'regions' AND EXISTS (SELECT * FROM limits WHERE region IS NOT NULL))
ORDER BY gap <> 'crash', notices.rowid;

-- A side that does not know its status is taken to have succeeded.
INSERT INTO obstacles
SELECT printf('the program''s exit status differs: %s in %s, then %s in %s',
              coalesce(base.exit_status, 'unknown'), base.label,
              coalesce(new.exit_status, 'unknown'), new.label)
FROM sides base JOIN sides new ON base.side = 'base' AND new.side = 'new'
WHERE coalesce(base.exit_status, 0) <> coalesce(new.exit_status, 0);

-- One side alone is not compared with anything.
DELETE FROM counts WHERE (SELECT count(*) FROM sides) < 2;
DELETE FROM facts WHERE (SELECT count(*) FROM sides) < 2;
DELETE FROM limits WHERE (SELECT count(*) FROM sides) < 2;
DELETE FROM regions WHERE (SELECT count(*) FROM sides) < 2;

-- A region's own name is never a pattern.
CREATE TABLE patterns AS
SELECT rowid AS place, * FROM limits
WHERE region GLOB '*[[*?]*' AND region NOT IN (SELECT region FROM regions);
DELETE FROM limits WHERE rowid IN (SELECT place FROM patterns);

-- A pattern covers the base's regions: one that has gone is missed, and a new one has nothing to exceed.
CREATE TABLE matches AS
SELECT place, r.region, max(side = 'base') AS is_covered
FROM patterns p JOIN regions r ON r.region GLOB p.region GROUP BY 1, 2;

INSERT INTO obstacles
SELECT DISTINCT printf('no region matches ''%s'' in %s', region, label) FROM patterns, sides
WHERE side = 'base' AND place NOT IN (SELECT place FROM matches WHERE is_covered);

-- A limit by name holds over any pattern, and a later pattern over an earlier one.
INSERT INTO limits
SELECT name, region, millionths, floor, true FROM (
    SELECT p.name, r.region, millionths, floor, max(place)
    FROM patterns p JOIN matches r USING (place)
    WHERE is_covered AND NOT EXISTS (SELECT * FROM limits l WHERE l.name = p.name AND l.region = r.region)
    GROUP BY p.name, r.region);

INSERT INTO obstacles
SELECT printf('%s has no region ''%s''%s', label, wanted,
              CASE WHEN NOT by_pattern THEN
                  (SELECT '; the nearest is ''' || region || '''' FROM
                      (SELECT region, min(distance(wanted, region)) FROM regions
                       WHERE side = sides.side)) END)
FROM (SELECT region AS wanted, min(by_pattern) AS by_pattern FROM limits
      WHERE region IS NOT NULL GROUP BY region), sides
WHERE NOT EXISTS (SELECT * FROM regions WHERE region = wanted AND side = sides.side);

CREATE TABLE limited AS
SELECT limits.name, region, label, sides.side, counts.name IS NOT NULL AS present, value,
       iif(region IS NULL, 'run', 'region') AS scope
FROM limits JOIN sides
LEFT JOIN counts ON counts.scope = iif(region IS NULL, 'run', 'region') AND counts.name = limits.name
                AND subject = coalesce(region, '') AND counts.side = sides.side
WHERE region IS NULL
   OR EXISTS (SELECT * FROM regions r WHERE r.region = limits.region AND r.side = sides.side);

INSERT INTO obstacles
SELECT printf('%s has no statistic ''%s''%s%s', label, name, ' in region ''' || region || '''',
              (SELECT '; the nearest is ' || name FROM
                  (SELECT c.name, min(distance(absent.name, c.name)) FROM counts c
                   WHERE c.scope = absent.scope AND c.side = absent.side)))
FROM (SELECT side, label, scope, name, min(region) AS region FROM limited WHERE NOT present
      GROUP BY side, scope, name) absent;

INSERT INTO obstacles
SELECT DISTINCT printf('%s is not modelled in %s; see the note in `totals`', name, label)
FROM limited WHERE present AND value IS NULL;

INSERT INTO obstacles
SELECT DISTINCT
    printf('%s has no instructions%s, so its limits cannot be judged; was recording left paused?',
           label, ' in region ''' || region || '''')
FROM limited CROSS JOIN counts new CROSS JOIN counts base
WHERE (new.scope, new.name, new.subject) = (limited.scope, 'instructions', coalesce(region, ''))
  AND (base.scope, base.name, base.subject) = (new.scope, new.name, new.subject)
  AND new.side = limited.side AND base.side = 'base' AND new.value = 0 AND base.value > 0;

-- Sides that share their layouts have the same luck, which leaves the change between them exact.
DELETE FROM margins WHERE EXISTS (
    SELECT * FROM sides base JOIN sides new ON base.side = 'base' AND new.side = 'new'
    WHERE base.run ->> 'layouts' = new.run ->> 'layouts' AND base.run ->> 'seed' = new.run ->> 'seed'
      AND 'sampled' NOT IN (base.run ->> 'mode', new.run ->> 'mode'));

-- How far a change between estimates may be off.
CREATE TABLE joint_margins AS
SELECT name, region, CAST(joint_margin(max(margin) FILTER (WHERE side = 'base'),
                                       max(margin) FILTER (WHERE side = 'new')) AS INTEGER) AS margin
FROM margins GROUP BY 1, 2;
CREATE INDEX joint_margins_by_name ON joint_margins (name, region);

INSERT INTO obstacles
SELECT printf('the limit on %s%s allows %,d, which is finer than the estimates: their change is '
              || 'known only to %,d. Widen the limit, or %s',
              l.name, ' in region ''' || l.region || '''',
              max(floor, base.value * (millionths / 1e6)), margin,
              iif(EXISTS (SELECT * FROM sides WHERE run ->> 'mode' = 'sampled'), 'use --mode timed',
                  'give both sides the same --layouts and --seed'))
FROM limits l
JOIN joint_margins m ON m.name = l.name AND m.region = coalesce(l.region, '')
JOIN counts base ON (base.scope, base.name, base.subject, base.side)
                  = (iif(l.region IS NULL, 'run', 'region'), l.name, m.region, 'base')
WHERE margin > max(floor, base.value * (millionths / 1e6));
