-- The instructions of run ?1 beside their source, for each compiled function that is or holds one
-- that ?4 names. ?3 is the terminal's width.

CREATE TEMP TABLE listed AS
WITH instruction AS (
    SELECT module, module_offset, function, file, line, text,
           coalesce(inlined_into, function, '[' || basename(module) || ']', '[unknown]') AS compiled,
           json_group_object(name, value) AS counts
    FROM instruction_profile WHERE run = ?1 GROUP BY 1, 2, 3, 4, 5, 6, 7
)
SELECT *, coalesce(counts ->> name, 0) AS value FROM instruction, cost
WHERE (compiled, coalesce(module, '')) IN (SELECT compiled, coalesce(module, '') FROM instruction
                                           WHERE is_named(compiled, ?4) OR is_named(function, ?4));

CREATE TEMP TABLE listing AS
SELECT *, sum(value) OVER (PARTITION BY module, compiled) AS function_value,
       row_number() OVER in_order AS place,
       (file, line) IS NOT (lag(file) OVER in_order, lag(line) OVER in_order) AS starts_line
FROM listed WINDOW in_order AS (PARTITION BY module, compiled ORDER BY module_offset);

CREATE TEMP TABLE quoted AS SELECT file, line, text FROM source_lines WHERE run = ?1;
CREATE INDEX quoted_by_line ON quoted (file, line);

WITH part (step) AS (VALUES (0), (1), (2), (3))
SELECT CASE step
    WHEN 0 THEN ''
    WHEN 1 THEN printf(' %s%s, %.1f%% of %s:', short_name(compiled, ?3 - 50),
                       ' in ' || basename(module), 100.0 * function_value / whole, name)
    WHEN 2 THEN '   share instructions l1d_misses mispredicts   offset'
    ELSE rtrim(printf('%8s %12s %10s %11s %8x  %-32s  %s',
                      iif(value, printf('%.1f%%', 100.0 * value / whole), ''),
                      grouped(counts ->> 'instructions'), grouped(counts ->> 'l1d_misses'),
                      grouped(counts ->> 'branch_misses'), module_offset, coalesce(text, '?'),
                      iif(starts_line, basename(file) || ':' || line || '  ' || coalesce(
                          (SELECT substr(trim(replace(q.text, char(9), ' ')), 1, max(40, ?3 - 110))
                           FROM quoted q WHERE q.file = l.file AND q.line = l.line), ''), ''))) END
FROM listing l JOIN part ON step = 3 OR place = 1
ORDER BY function_value DESC, module, compiled, place, step;
