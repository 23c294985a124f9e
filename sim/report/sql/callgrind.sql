-- Run ?1 in the Callgrind format. Every name follows a number in brackets, so that a name which
-- itself starts with one is not taken for a reference.

CREATE TEMP TABLE events AS
SELECT name, sum(value) AS value FROM function_counts GROUP BY name
ORDER BY name <> 'cycles', name <> 'instructions', name GLOB 'cycles_*', name;

CREATE TEMP TABLE costs AS
SELECT coalesce(module, '???') AS module, coalesce(file, '???') AS file, function,
       coalesce(line, 0) AS line, json_group_object(name, value) AS counts
FROM (SELECT module, file, function, line, name, sum(value) AS value FROM code
      GROUP BY 1, 2, 3, 4, 5)
GROUP BY 1, 2, 3, 4;

CREATE TEMP TABLE edges AS
SELECT coalesce(caller_module, '???') AS module, coalesce(file, '???') AS file,
       coalesce(caller, '[' || basename(caller_module) || ']', '[unknown]') AS function,
       coalesce(line, 0) AS line, coalesce(callee_module, '???') AS callee_module,
       coalesce(callee, '[' || basename(callee_module) || ']', '[unknown]') AS callee,
       max(1, coalesce(calls, 0)) AS calls, -- the format has no call that is inlined
       json_group_object(name, value) AS counts
FROM calls WHERE run = ?1 GROUP BY 1, 2, 3, 4, 5, 6, calls.calls;

-- The format knows a function by its file too. A call leads to the part with the most lines.
CREATE TEMP TABLE parts AS
SELECT module, file, function, min(line) FILTER (WHERE line) AS line, count(*) AS lines,
       dense_rank() OVER (ORDER BY module) AS module_number,
       dense_rank() OVER (ORDER BY file) AS file_number
FROM (SELECT module, file, function, line FROM costs
      UNION ALL SELECT module, file, function, line FROM edges)
GROUP BY 1, 2, 3;
CREATE INDEX parts_by_name ON parts (function, module, lines);

SELECT '# callgrind format';
SELECT 'version: 1';
SELECT 'creator: pmusim ' || version FROM runs WHERE run = ?1;
SELECT 'cmd: ' || trace_without_arguments(command, trace) FROM runs WHERE run = ?1;
SELECT printf('desc: Run: %d (%s, %s, %s)', run, machine, mode, status) FROM runs WHERE run = ?1;
SELECT 'positions: line';
SELECT 'events: ' || group_concat(name, ' ') FROM events;
SELECT 'summary: ' || group_concat(value, ' ') FROM events;

WITH call AS (
    SELECT e.rowid AS number, e.line, calls, counts, caller.rowid AS place, callee.rowid AS target,
           callee.module, callee.module_number, callee.file, callee.file_number, callee.function,
           coalesce(callee.line, 0) AS target_line
    FROM edges e JOIN parts caller USING (module, file, function)
    JOIN parts callee ON callee.rowid = (SELECT rowid FROM parts
                                         WHERE function = e.callee AND module = e.callee_module
                                         ORDER BY lines DESC LIMIT 1)
), output (place, number, step, text, counts) AS (
    SELECT rowid, 0, -3, printf('ob=(%d) %s', module_number, module), NULL FROM parts
    UNION ALL SELECT rowid, 0, -2, printf('fl=(%d) %s', file_number, file), NULL FROM parts
    UNION ALL SELECT rowid, 0, -1, printf('fn=(%d) %s', rowid, function), NULL FROM parts
    UNION ALL SELECT p.rowid, 0, c.line, c.line, counts
              FROM costs c JOIN parts p USING (module, file, function)
    UNION ALL SELECT place, number, 1, printf('cob=(%d) %s', module_number, module), NULL FROM call
    UNION ALL SELECT place, number, 2, printf('cfi=(%d) %s', file_number, file), NULL FROM call
    UNION ALL SELECT place, number, 3, printf('cfn=(%d) %s', target, function), NULL FROM call
    UNION ALL SELECT place, number, 4, printf('calls=%d %d', calls, target_line), NULL FROM call
    UNION ALL SELECT place, number, 5, line, counts FROM call
)
SELECT text || iif(counts IS NULL, '',
                   (SELECT group_concat(' ' || coalesce(counts ->> name, 0), '') FROM events))
FROM output ORDER BY place, number, step;
