-- The page's data about the code of run ?1: its own lines, functions, stacks and instructions.

-- In the long lists, `packed` counts go by their statistic's place in this one, from 1.
CREATE TEMP TABLE profiled AS
SELECT name, value AS whole FROM wholes WHERE name IN (SELECT name FROM function_counts) ORDER BY name;
CREATE INDEX profiled_by_name ON profiled (name);
INSERT INTO page SELECT 'profiled', json_group_array(name) FROM (SELECT name FROM profiled ORDER BY rowid);

-- The user's slowest lines.
CREATE TEMP TABLE slow_lines AS
SELECT module, function, file, line FROM own_lines JOIN cost USING (name)
GROUP BY 1, 2, 3, 4 HAVING 100 * sum(value) >= whole ORDER BY sum(value) DESC, place, function LIMIT 6;

CREATE TEMP TABLE slow_counts AS
SELECT s.rowid AS rank, library, name, value
FROM own_lines o CROSS JOIN slow_lines s
ON o.function = s.function AND o.module IS s.module AND o.file IS s.file AND o.line IS s.line;

INSERT INTO quotes SELECT file, line, 5 FROM slow_lines;
INSERT INTO page
SELECT 'lines', json_group_array(json_object(
    'function', substr(function, 1, 1000), 'short', short_name(function, 70), 'file', file, 'line', line,
    'counts', json((SELECT json_group_object(name, value) FROM (
        SELECT name, sum(value) AS value FROM slow_counts WHERE rank = s.rowid GROUP BY name))),
    'libraries', json((SELECT json_group_array(json_array(short_name(library, 70), value)) FROM (
        SELECT library, sum(value) AS value FROM slow_counts JOIN cost USING (name)
        WHERE rank = s.rowid AND library IS NOT NULL
        GROUP BY library HAVING 200 * sum(value) >= whole ORDER BY 2 DESC, 1 LIMIT 3)))))
FROM slow_lines s;

CREATE TEMP TABLE tried AS SELECT * FROM whatif WHERE run = ?1 ORDER BY rank LIMIT 30;

INSERT INTO quotes SELECT file, line, 5 FROM tried;
INSERT INTO page
SELECT 'whatif', json_group_array(json_object(
    'ideal', substr(ideal, 1, 1000), 'saved', saved, 'sentence', substr(sentence, 1, 1000),
    'file', file, 'line', line)) FROM tried;

-- The functions that lead in any statistic.
CREATE TEMP TABLE hot_functions AS
SELECT DISTINCT function, module
FROM (SELECT function, module, value, whole,
             row_number() OVER (PARTITION BY name ORDER BY value DESC, function) AS rank
      FROM function_counts JOIN profiled USING (name))
WHERE rank <= 25 AND 2000 * value >= whole;
CREATE INDEX hot_functions_by_name ON hot_functions (function, module);

-- Their places that lead in any statistic, the weightiest first.
CREATE TEMP TABLE hot_places AS
WITH place AS (
    SELECT h.rowid AS owner, file, line, place, name, sum(value) AS value
    FROM code CROSS JOIN hot_functions h ON code.function = h.function AND code.module IS h.module
    WHERE place IS NOT NULL GROUP BY owner, line, name, place, file
), ranked AS (
    SELECT place.*, profiled.rowid AS statistic, 1.0 * value / whole AS share,
           row_number() OVER (PARTITION BY owner, name ORDER BY value DESC) AS rank
    FROM place JOIN profiled USING (name)
)
SELECT owner, file, line, place, json_group_object('' || statistic, value) AS packed
FROM ranked GROUP BY owner, line, place, file HAVING min(rank) <= 30
ORDER BY max(share) DESC LIMIT 1500;
CREATE INDEX hot_places_by_function ON hot_places (owner);

INSERT INTO quotes SELECT file, line, 2 FROM hot_places;
INSERT INTO page
SELECT 'functions', json_group_array(json_object(
    'name', substr(f.function, 1, 1000), 'short', short_name(f.function, 70),
    'module', basename(f.module), 'counts', json(counts),
    'files', json((SELECT json_group_array(json_array(file, json(places))) FROM (
        SELECT file, json_group_array(json_array(coalesce(line, place), json(packed))) AS places
        FROM hot_places p WHERE p.owner = h.rowid GROUP BY file ORDER BY min(p.rowid))))))
FROM by_function f JOIN hot_functions h ON h.function = f.function AND h.module IS f.module;

-- The widest frames of the flame graph. A stack weighs no more than its parent, so they form a tree.
CREATE TEMP TABLE frames AS
SELECT stack, parent, module, inlined,
       coalesce(function, '[' || basename(module) || ']', '[unknown]') AS function,
       json_group_object('' || profiled.rowid, value) AS packed
FROM stacks CROSS JOIN profiled USING (name)
WHERE run = ?1 AND name IN ((SELECT name FROM cost), 'cycles', 'instructions', 'l1d_misses',
                            'l2_misses', 'dtlb_misses', 'branch_misses')
GROUP BY stack HAVING max(1000.0 * value / whole) >= 1
ORDER BY max(1.0 * value / whole) DESC, stack LIMIT 1500;

CREATE TEMP TABLE frame_names AS SELECT DISTINCT function, module FROM frames;
CREATE INDEX frame_names_by_function ON frame_names (function);
CREATE TEMP TABLE own_functions AS SELECT DISTINCT function, module FROM own_lines;

INSERT INTO page
SELECT 'flame', json_object(
    'functions', json((SELECT json_group_array(json_array(
        short_name(function, 70), basename(module),
        (function, module) IN (SELECT function, module FROM own_functions)))
        FROM (SELECT * FROM frame_names ORDER BY rowid))),
    'frames', json((SELECT json_group_array(json_array(stack, parent, named, inlined, json(packed))) FROM (
        SELECT f.*, n.rowid - 1 AS named
        FROM frames f JOIN frame_names n ON n.function = f.function AND n.module IS f.module
        ORDER BY stack))));

-- Every instruction's weight is its largest share of the statistics that got it stored.
CREATE TEMP TABLE weighed AS
WITH whole AS (SELECT json_group_object(name, 1.0 * max(1, whole)) AS of FROM profiled)
SELECT module, module_offset, function, file, line, text,
       coalesce(inlined_into, function, '[' || basename(module) || ']', '[unknown]') AS routine,
       max(coalesce(cycles / (SELECT of ->> 'cycles' FROM whole), 0),
           coalesce(instructions / (SELECT of ->> 'instructions' FROM whole), 0),
           coalesce(l1d_misses / (SELECT of ->> 'l1d_misses' FROM whole), 0),
           coalesce(branch_misses / (SELECT of ->> 'branch_misses' FROM whole), 0)) AS weight
FROM instruction_costs WHERE run = ?1;

CREATE TEMP TABLE routines AS
SELECT routine, module FROM weighed GROUP BY 1, 2 ORDER BY sum(weight) DESC, routine LIMIT 20;

-- The weightiest instructions of those routines, each with six on either side.
CREATE TEMP TABLE disassembled AS
SELECT r.rowid AS owner, w.*, row_number() OVER in_order AS place,
       max(weight) OVER (in_order ROWS BETWEEN 6 PRECEDING AND 6 FOLLOWING) AS nearby
FROM weighed w CROSS JOIN routines r ON r.routine = w.routine AND r.module IS w.module
WINDOW in_order AS (PARTITION BY r.rowid ORDER BY module_offset)
ORDER BY nearby DESC, owner, place LIMIT 1500;

CREATE TEMP TABLE instruction_counts AS
SELECT module, module_offset, json_group_object('' || profiled.rowid, value) AS packed
FROM instruction_profile CROSS JOIN profiled USING (name)
WHERE run = ?1 AND module_offset IN (SELECT module_offset FROM disassembled) GROUP BY 1, 2;
CREATE INDEX instruction_counts_by_offset ON instruction_counts (module_offset);

CREATE TEMP TABLE instruction_files AS SELECT DISTINCT file FROM disassembled WHERE file IS NOT NULL;

INSERT INTO quotes SELECT file, line, 0 FROM disassembled;
INSERT INTO page
SELECT 'disassembly', json_object(
    'files', json((SELECT json_group_array(file) FROM (SELECT file FROM instruction_files ORDER BY rowid))),
    'routines', json_group_array(json_object(
        'short', short_name(routine, 70), 'module', basename(module),
        'holds', json((SELECT json_group_array(DISTINCT short_name(coalesce(function, routine), 70))
                       FROM disassembled WHERE owner = r.rowid)),
        'instructions', json((SELECT json_group_array(json_array(
            place, printf('%x', module_offset), text, file_number, line, json(packed))) FROM (
            SELECT d.*, f.rowid - 1 AS file_number, coalesce(packed, '{}') AS packed
            FROM disassembled d LEFT JOIN instruction_files f USING (file)
            LEFT JOIN instruction_counts c ON c.module_offset = d.module_offset AND c.module IS d.module
            WHERE owner = r.rowid ORDER BY place))))))
FROM routines r WHERE r.rowid IN (SELECT owner FROM disassembled);
