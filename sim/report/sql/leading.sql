-- What the terminal report of run ?1 starts with: the user's own slowest lines. ?3 is its width.

CREATE TEMP TABLE slowest AS
SELECT row_number() OVER (ORDER BY sum(value) DESC, place, function) AS rank,
       module, function, file, line, place, sum(value) AS value
FROM own_lines JOIN cost USING (name) GROUP BY module, function, file, line
HAVING 50 * sum(value) >= whole ORDER BY rank LIMIT 3;

-- All their statistics, by the library function that had them.
CREATE TEMP TABLE slowest_counts AS
SELECT rank, library, o.name, o.value
FROM slowest s JOIN own_lines o ON o.function = s.function AND o.module IS s.module
                               AND o.file IS s.file AND o.line IS s.line;

-- What is said under each, in order of `step`.
CREATE TEMP TABLE remarks (rank, step, text);

INSERT INTO remarks
SELECT rank, 1, substr(trim(replace(text, char(9), ' ')), 1, ?3 - 10)
FROM slowest JOIN source_lines USING (file, line) WHERE run = ?1;

-- The top-down categories that have a fifth of the line's slots, or else its largest.
WITH whole AS (
    SELECT rank, s.value * width.value AS slots, width.value AS width FROM slowest s, settings width
    WHERE run = ?1 AND key = 'core.width' AND (SELECT name FROM cost) = 'cycles'
      AND 'lost_dram' IN (SELECT name FROM total)
), late_branches AS (
    -- Slots in which the line waited for memory, and which the back end did not get, went to speculation.
    SELECT rank FROM slowest_counts JOIN whole USING (rank) GROUP BY rank
    HAVING 2 * total(CASE
        WHEN name IN ('cycles_l2', 'cycles_l3', 'cycles_same_cluster', 'cycles_other_module', 'cycles_dram')
            THEN value * width
        WHEN name IN ('lost_l2', 'lost_l3', 'lost_other_cores', 'lost_dram', 'lost_dtlb') THEN -value
        END) > total(iif(name = 'lost_speculation', value, 0))
), lost AS (
    SELECT rank, iif(name = 'lost_speculation' AND rank IN late_branches,
                     'cache misses with mispredictions', meaning) AS meaning,
           sum(value) AS slots
    FROM slowest_counts JOIN topdown_categories USING (name) GROUP BY rank, name
), every AS (
    SELECT * FROM lost
    UNION ALL
    SELECT rank, meaning, max(0, slots - (SELECT total(slots) FROM lost WHERE rank = whole.rank))
    FROM whole, topdown_categories WHERE name IS NULL
), shares AS (
    SELECT rank, meaning, 100.0 * slots / sum(slots) OVER (PARTITION BY rank) AS percent,
           row_number() OVER (PARTITION BY rank ORDER BY slots DESC, meaning) AS place
    FROM every WHERE rank IN (SELECT rank FROM whole)
)
INSERT INTO remarks
SELECT rank, 2, 'cause: ' || group_concat(printf('%.0f%% %s', percent, meaning), ', ')
FROM (SELECT * FROM shares WHERE percent >= 20 OR place = 1 ORDER BY rank, place) GROUP BY rank;

-- The allocation that the line stalls on most or, without time, misses on most.
WITH wanted (pattern) AS (
    SELECT iif(name = 'cycles', 'cycles_*', iif(name GLOB '*_misses', name, 'l1d_misses')) FROM cost
), used AS (
    SELECT rank, allocation, type, field, block_offset, stride, sum(u.value) AS value,
           sum(sum(u.value)) OVER (PARTITION BY rank, allocation) AS of_allocation
    FROM slowest s JOIN allocation_accesses u ON u.function = s.function AND u.module IS s.module
                                             AND u.file IS s.file AND u.line IS s.line, wanted
    WHERE run = ?1 AND name GLOB pattern GROUP BY 1, 2, 3, 4, 5, 6
), most AS (
    SELECT *, row_number() OVER (PARTITION BY rank ORDER BY of_allocation DESC, allocation, value DESC,
                                                            block_offset) AS choice,
           (SELECT sum(c.value) FROM slowest_counts c, wanted
            WHERE c.rank = used.rank AND c.name GLOB pattern) AS whole
    FROM used
), chosen AS (
    SELECT most.*, a.place, a.function, size FROM most JOIN allocation a USING (allocation)
    WHERE choice = 1 AND 10 * of_allocation >= whole
)
INSERT INTO remarks
SELECT rank, 3, printf('data: %.0f%% %s what %s allocated%s', 100.0 * of_allocation / whole,
                       iif(pattern = 'cycles_*', 'waiting for', 'of ' || pattern || ' in'), place,
                       ' in ' || short_name(function, max(20, ?3 - 70)))
FROM chosen, wanted
UNION ALL
SELECT rank, 4, '      ' || size || iif(field IS NULL AND stride > 0, '', printf(
           '; %s byte %d%s%s%s', iif(2 * value > of_allocation, 'mostly', 'most often'), block_offset,
           ' + ' || nullif(stride, 0) || 'n', ', ' || field, ' of ' || short_name(type, 30)))
FROM chosen;

WITH folded AS (
    SELECT rank, library, 100.0 * sum(value) / whole AS percent,
           row_number() OVER (PARTITION BY rank ORDER BY sum(value) DESC, library) AS place
    FROM slowest_counts JOIN cost USING (name) WHERE library IS NOT NULL GROUP BY rank, library
)
INSERT INTO remarks
SELECT rank, 10 + place, printf('%4.1f%% in %s', percent, short_name(library, ?3 - 20))
FROM folded WHERE place <= 2 AND percent >= 1;

SELECT text, printf(' Your slowest lines, by %s, with the library code that they call:', name), ?3, 16
FROM (SELECT rank, 0 AS step,
             printf('%7.1f%%  %s%s', 100.0 * value / whole, place || ' in ',
                    short_name(function, ?3 - 14 - length(coalesce(place, '')))) AS text
      FROM slowest, cost
      UNION ALL
      SELECT rank, step, '          ' || text FROM remarks), cost
ORDER BY rank, step;
