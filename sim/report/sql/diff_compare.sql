-- Works out the comparison that the other diff scripts present.

CREATE TABLE pairs AS
SELECT scope, name, subject, max(value) FILTER (WHERE side = 'base') AS base,
       max(value) FILTER (WHERE side = 'new') AS new
FROM counts GROUP BY 1, 2, 3;
CREATE INDEX pairs_by_name ON pairs (scope, name, subject);

-- Regions rank by their change in cycles, then in instructions, then in anything else. One that a
-- side lacks has changed by all that it has.
CREATE TABLE ranked_regions AS
WITH moved AS (
    SELECT subject AS region, pairs.name, is_main, base + new IS NOT NULL AS is_paired,
           abs(coalesce(new, 0) - coalesce(base, 0)) AS change
    FROM headline JOIN pairs ON scope = 'region' AND pairs.name = headline.name
), summed AS (
    SELECT r.region, is_lone, max(change > 0 AND is_main) AS main_changed,
           max(change) AS largest, max(change) FILTER (WHERE name = 'cycles') AS cycles,
           max(change) FILTER (WHERE name = 'instructions') AS instructions
    FROM (SELECT region, count(*) = 1 AS is_lone FROM regions GROUP BY region) r
    LEFT JOIN moved ON moved.region = r.region AND (is_paired OR is_lone) GROUP BY r.region
)
SELECT region, main_changed, is_lone OR coalesce(largest, 0) > 0 AS changed,
       row_number() OVER (ORDER BY cycles DESC, instructions DESC, largest DESC, region) AS rank
FROM summed;

-- One row for each limit and each headline statistic. A region has the main ones, and the others if
-- those are all that changed. Tables leave out the rows that are not `listed`.
CREATE TABLE changes AS
WITH shown (name, region, millionths, floor, by_pattern) AS (
    SELECT * FROM limits
    UNION ALL SELECT name, region, NULL, NULL, NULL FROM (
        SELECT name, NULL AS region FROM headline
        UNION SELECT name, region FROM headline, ranked_regions
              WHERE is_main OR (NOT main_changed AND EXISTS (
                  SELECT * FROM pairs WHERE scope = 'region' AND pairs.name = headline.name
                                        AND subject = region AND base <> new))
        EXCEPT SELECT name, region FROM limits)
), judged AS (
    SELECT shown.name, shown.region, base, new, 100.0 * (new - base) / base AS percent,
           millionths / 1e4 AS limit_percent, floor, margin, abs(new - base) > margin AS is_significant,
           CASE WHEN NOT EXISTS (SELECT * FROM obstacles)
                THEN new - base > floor AND (new - base) * 1000000 > base * millionths
           END AS regressed,
           shown.region IS NULL OR changed OR by_pattern IS false
               OR (by_pattern IS true AND base IS NOT new) AS listed
    FROM shown
    JOIN pairs ON scope = iif(shown.region IS NULL, 'run', 'region') AND pairs.name = shown.name
              AND subject = coalesce(shown.region, '')
    LEFT JOIN joint_margins m ON m.name = shown.name AND m.region = subject
    LEFT JOIN headline ON headline.name = shown.name
    LEFT JOIN ranked_regions r ON r.region = shown.region
    WHERE coalesce(base, new) IS NOT NULL
    ORDER BY rank, place NULLS LAST, shown.name
)
SELECT *, CASE WHEN new = base THEN '0%' WHEN base = 0 AND new > 0 THEN 'from 0'
               WHEN percent IS NULL THEN '-' ELSE printf('%+.2f%%', percent) END AS change_text,
       iif(floor IS NULL, '', printf('%g%%%s', limit_percent, ':' || nullif(floor, 0))) AS limit_text,
       CASE is_significant WHEN 1 THEN 'larger than' WHEN 0 THEN 'within' END || ' the interval of +-'
           || iif(base, printf('%.2f%%', 100.0 * margin / base), margin) AS margin_text,
       CASE regressed WHEN 1 THEN 'FAILED' WHEN 0 THEN 'ok' ELSE '' END AS verdict
FROM judged;

CREATE VIEW unlisted AS
SELECT printf('%,d %s did not change.', count, iif(count = 1, 'region', 'regions')) AS text
FROM (SELECT count(*) AS count FROM ranked_regions
      WHERE region NOT IN (SELECT region FROM changes WHERE listed AND region IS NOT NULL))
WHERE count > 0;

-- The functions behind each regression or, without one, behind the change in cost. A count that a
-- baseline left out is NULL, and known only to be under a thousandth of its total. Its function is
-- skipped if it is small enough to have been left out of both.
CREATE TABLE culprits AS
WITH regressed AS (
    SELECT DISTINCT iif(name = 'elapsed_cycles', 'cycles', name) AS name FROM changes WHERE regressed
), profiled AS (
    SELECT DISTINCT name FROM counts WHERE scope = 'function'
      AND (SELECT count(DISTINCT side) FROM counts WHERE scope = 'function') = 2
), explained AS (
    SELECT name FROM regressed WHERE name IN profiled
    UNION SELECT min(name) FROM pairs
          WHERE scope = 'run' AND name IN ('cycles', 'instructions') AND base + new IS NOT NULL
            AND NOT EXISTS (SELECT * FROM regressed WHERE name IN profiled)
), moved AS (
    SELECT f.name, f.subject AS function, coalesce(f.new, 0) - coalesce(f.base, 0) AS change,
           coalesce(f.base, (SELECT 0 FROM sides WHERE side = 'base'
                             AND (all_functions OR whole.base <= 1000))) AS base,
           coalesce(f.new, (SELECT 0 FROM sides WHERE side = 'new'
                            AND (all_functions OR whole.new <= 1000))) AS new,
           (whole.base + 999) / 1000 AS base_bound, (whole.new + 999) / 1000 AS new_bound
    FROM pairs f JOIN pairs whole ON whole.scope = 'run' AND whole.name = f.name
    WHERE f.scope = 'function' AND f.name IN explained AND f.name IN profiled
      AND f.subject <> '[unknown]'
      AND (f.base + f.new IS NOT NULL OR (SELECT min(all_functions) FROM sides)
           OR 500 * coalesce(f.base, f.new) > max(whole.base, whole.new))
), ranked AS (
    SELECT *, row_number() OVER (PARTITION BY name ORDER BY abs(change) DESC, function) AS rank,
           max(abs(change)) OVER (PARTITION BY name) AS largest
    FROM moved WHERE change <> 0
)
SELECT name, function, base, new,
       iif(base IS NULL, 'under ' || grouped(base_bound), grouped(base)) AS base_text,
       iif(new IS NULL, 'under ' || grouped(new_bound), grouped(new)) AS new_text,
       printf('%s%+,d', iif(base + new IS NULL, 'over ', ''),
              coalesce(new, new_bound) - coalesce(base, base_bound)) AS change_text
FROM ranked WHERE rank <= 5 AND 100 * abs(change) >= largest
ORDER BY name, change DESC, function;

-- Whether the same work ran at another speed, from other addresses.
CREATE VIEW only_layout_moved AS
SELECT * FROM sides base JOIN sides new ON base.side = 'base' AND new.side = 'new'
WHERE base.run ->> 'code_places' <> new.run ->> 'code_places'
  AND coalesce(base.run ->> 'layouts', new.run ->> 'layouts') IS NULL
  AND (SELECT sum(10000 * abs(p.new - p.base) <= p.base) FROM pairs p
       WHERE scope = 'run' AND name IN ('instructions', 'loads', 'stores', 'branches')) = 4
  AND EXISTS (SELECT * FROM pairs p JOIN headline USING (name) WHERE scope = 'run' AND p.base <> p.new);

CREATE TABLE warnings AS
WITH fact AS (
    SELECT key, max(value) FILTER (WHERE side = 'base') AS base,
           max(value) FILTER (WHERE side = 'new') AS new, min(rowid) AS place
    FROM facts GROUP BY key HAVING base IS NOT new
        AND (base <> new OR key NOT GLOB 'machine''s *') -- an older pmusim had fewer settings
), numbered AS (
    SELECT *, row_number() OVER (ORDER BY place) AS rank, count(*) OVER () AS count FROM fact
)
SELECT iif(rank <= 8,
           printf('the %s differs: %s, then %s', key, coalesce(base, 'none'), coalesce(new, 'none')),
           printf('%d more of the machine''s settings differ', count - 8)) AS text
FROM numbered WHERE rank <= 9
UNION ALL
SELECT 'the instructions are equal and the code has moved, so the change is probably only layout; '
       || 'replay both sides with --layouts 8 to leave that out'
FROM only_layout_moved WHERE NOT EXISTS (SELECT * FROM fact)
UNION ALL
SELECT printf('no limit holds for a region that the base lacks: %s', group_concat(quote(region), ', '))
FROM (SELECT DISTINCT region FROM matches WHERE NOT is_covered ORDER BY 1) GROUP BY NULL
UNION ALL
SELECT 'both sides are ' || label FROM sides GROUP BY label HAVING count(*) = 2
UNION ALL
SELECT 'on both sides the program''s exit status is ' || exit_status FROM sides
WHERE exit_status <> 0 GROUP BY exit_status HAVING count(*) = 2;

CREATE VIEW outcome AS
SELECT coalesce(sum(regressed), 0) AS failures,
       CASE WHEN EXISTS (SELECT * FROM obstacles) THEN 'Cannot be judged'
            WHEN sum(regressed) THEN printf('Regression: %d of %d limits exceeded', sum(regressed),
                                            count(regressed))
            WHEN count(regressed) THEN 'No regression: every limit was kept'
            ELSE 'No limits were given' END AS text
FROM changes;
