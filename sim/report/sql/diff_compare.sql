-- Works out the comparison that the other diff scripts present.

CREATE TABLE pairs AS
SELECT scope, name, subject, max(value) FILTER (WHERE side = 'base') AS base,
       max(value) FILTER (WHERE side = 'new') AS new
FROM counts GROUP BY 1, 2, 3;
CREATE INDEX pairs_by_name ON pairs (scope, name, subject);

-- One row for each limit, then the headline statistics of the run and of its longest regions.
CREATE TABLE changes AS
WITH headline AS (
    SELECT key AS place, value AS name FROM json_each('["instructions", "cycles", "elapsed_cycles",
        "branch_misses", "l1i_misses", "l1d_misses", "l2_misses", "dtlb_misses"]')
), region AS (
    SELECT subject FROM pairs WHERE scope = 'region' AND name IN ('cycles', 'instructions')
    GROUP BY subject ORDER BY max(coalesce(new, base)) DESC, subject LIMIT 4
), shown (name, region, millionths, floor) AS (
    SELECT * FROM limits
    UNION ALL SELECT name, region, NULL, NULL FROM (
        SELECT name, NULL AS region FROM headline
        UNION SELECT name, subject FROM headline, region
              WHERE name IN ('instructions', 'cycles', 'l1d_misses', 'l2_misses')
        EXCEPT SELECT name, region FROM limits)
), judged AS (
    SELECT shown.name, region, base, new, 100.0 * (new - base) / base AS percent,
           millionths / 1e4 AS limit_percent, floor,
           new - base > floor AND (new - base) * 1000000 > base * millionths AS regressed
    FROM shown
    JOIN pairs ON scope = iif(region IS NULL, 'run', 'region') AND pairs.name = shown.name
              AND subject = coalesce(region, '')
    LEFT JOIN headline ON headline.name = shown.name
    WHERE coalesce(base, new) IS NOT NULL
    ORDER BY region, place NULLS LAST, shown.name
)
SELECT *, CASE WHEN new = base THEN '0%' WHEN base = 0 AND new > 0 THEN 'from 0'
               WHEN percent IS NULL THEN '-' ELSE printf('%+.2f%%', percent) END AS change_text,
       iif(floor IS NULL, '', printf('%g%%%s', limit_percent, ':' || nullif(floor, 0))) AS limit_text,
       CASE regressed WHEN 1 THEN 'FAILED' WHEN 0 THEN 'ok' ELSE '' END AS verdict
FROM judged;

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

CREATE TABLE warnings AS
WITH fact AS (
    SELECT key, max(value) FILTER (WHERE side = 'base') AS base,
           max(value) FILTER (WHERE side = 'new') AS new, min(rowid) AS place
    FROM facts GROUP BY key HAVING base IS NOT new
), numbered AS (
    SELECT *, row_number() OVER (ORDER BY place) AS rank, count(*) OVER () AS count FROM fact
)
SELECT iif(rank <= 8,
           printf('the %s differs: %s, then %s', key, coalesce(base, 'none'), coalesce(new, 'none')),
           printf('%d more of the machine''s settings differ', count - 8)) AS text
FROM numbered WHERE rank <= 9
UNION ALL
SELECT 'both sides are ' || label FROM sides GROUP BY label HAVING count(*) = 2;

CREATE VIEW outcome AS
SELECT coalesce(sum(regressed), 0) AS failures,
       CASE WHEN sum(regressed) THEN printf('Regression: %d of %d limits exceeded', sum(regressed),
                                            count(regressed))
            WHEN count(regressed) THEN 'No regression: every limit was kept'
            ELSE 'No limits were given' END AS text
FROM changes;
