-- Refuses a limit that cannot be judged, which must never look like one that was kept.

SELECT printf('%s has no region ''%s''%s', label, region,
              (SELECT '; the nearest is ''' || subject || '''' FROM
                  (SELECT subject, min(distance(region, subject)) FROM counts
                   WHERE scope = 'region' AND side = sides.side)))
FROM limits, sides
WHERE region IS NOT NULL AND NOT EXISTS (
    SELECT * FROM counts WHERE scope = 'region' AND subject = region AND side = sides.side);

CREATE VIEW limited AS
SELECT limits.name, region, label, sides.side, counts.name IS NOT NULL AS present, value,
       iif(region IS NULL, 'run', 'region') AS scope
FROM limits JOIN sides
LEFT JOIN counts ON counts.scope = iif(region IS NULL, 'run', 'region') AND counts.name = limits.name
                AND subject = coalesce(region, '') AND counts.side = sides.side;

SELECT printf('%s has no statistic ''%s''%s%s', label, name, ' in region ''' || region || '''',
              (SELECT '; the nearest is ' || name FROM
                  (SELECT c.name, min(distance(limited.name, c.name)) FROM counts c
                   WHERE c.scope = limited.scope AND c.side = limited.side)))
FROM limited WHERE NOT present;

SELECT printf('%s is not modelled in %s, so its limit cannot be judged; see the note in `totals`',
              name, label)
FROM limited WHERE value IS NULL;

SELECT printf('%s has no instructions%s, so its limits cannot be judged; was recording left paused?',
              label, ' in region ''' || region || '''')
FROM limited JOIN counts base ON base.side = 'base' JOIN counts new ON new.side = limited.side
WHERE (new.scope, new.name, new.subject) = (limited.scope, 'instructions', coalesce(region, ''))
  AND (base.scope, base.name, base.subject) = (new.scope, new.name, new.subject)
  AND new.value = 0 AND base.value > 0;
