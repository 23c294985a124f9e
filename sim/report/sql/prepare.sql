-- Refuses a run that cannot be reported, and gathers what several reports need. ?1 is the run.

SELECT printf('there is no run %llu; the newest is %d', ?1, (SELECT max(run) FROM runs))
WHERE ?1 NOT IN (SELECT run FROM runs);

SELECT printf('run %d failed, and has no results: %s', run, note)
FROM runs WHERE run = ?1 AND status = 'failed';

CREATE TEMP TABLE total AS SELECT name, value, note FROM totals WHERE run = ?1;

-- What the replay said of its traces. They are told apart only if it had several.
CREATE TEMP TABLE notice AS
SELECT iif(instr(trace, ', '), 'process ' || process || ': ', '') || n.note AS text,
       coalesce(gap, old_gap(n.note)) AS gap, old_exit_status(n.note) AS old_exit_status
FROM notices n JOIN runs USING (run) WHERE run = ?1 ORDER BY n.rowid;

-- The profile, with a name for every function and a place for every row.
CREATE TEMP TABLE code AS
SELECT module, coalesce(function, '[' || basename(module) || ']', '[unknown]') AS function,
       inlined_into, file, line, module_offset,
       CASE WHEN line IS NOT NULL THEN basename(file) || ':' || line
            WHEN module_offset IS NOT NULL
            THEN printf('%s0x%x', basename(module) || '+', module_offset) END AS place,
       name, value
FROM profile WHERE run = ?1;

-- The same by the user's own lines. `library` is what a line called, or NULL for its own code.
CREATE TEMP TABLE own_lines AS
SELECT module, function, file, line, basename(file) || ':' || line AS place,
       coalesce(library, '[' || basename(library_module) || ']') AS library, name, value
FROM own_profile WHERE run = ?1 AND function IS NOT NULL;

-- Each allocation with its statistics as a JSON object, and what to call it.
CREATE TEMP TABLE allocation AS
SELECT allocation, kind, function, blocks, bytes, json_group_object(name, value) AS counts,
       CASE kind WHEN 'other' THEN '[the allocator, page tables and the rest]'
                 WHEN 'stack' THEN printf('[the stack of thread %d]', thread)
                 ELSE coalesce(basename(file) || ':' || line, basename(module) || coalesce(
                          iif(module_offset IS NULL, NULL, printf('+0x%x', module_offset)), ''),
                               printf('0x%x', module_offset)) END AS place,
       printf('%,d %s, %,d bytes', blocks,
              iif(kind = 'mapping', 'mapping', 'block') || iif(blocks = 1, '', 's'), bytes) AS size
FROM allocations WHERE run = ?1 GROUP BY allocation;

CREATE TEMP TABLE function_counts AS
SELECT function, module, name, sum(value) AS value FROM code GROUP BY 1, 2, 3;

-- Each function with its statistics as a JSON object.
CREATE TEMP VIEW by_function AS
SELECT function, module, json_group_object(name, value) AS counts
FROM function_counts GROUP BY 1, 2;

-- What ranks code: the first of these that the run has.
CREATE TEMP TABLE cost AS
SELECT name, value AS whole FROM total
WHERE name IN ('cycles', 'instructions', 'l1d_misses') AND value > 0 ORDER BY name LIMIT 1;

-- The stages of the GPU's pipeline, in order. In any other busy cycle, a stage is working.
CREATE TEMP TABLE gpu_stages AS
WITH stage (place, prefix, title) AS (VALUES
    (1, 'gpu_cs', 'Command streamer'), (2, 'gpu_vf', 'Vertex fetch'), (3, 'gpu_vs', 'Vertex shader'),
    (4, 'gpu_gs', 'Geometry'), (5, 'gpu_cl', 'Clipper'), (6, 'gpu_sf', 'Setup'),
    (7, 'gpu_wz', 'Windower'))
SELECT title, busy.value AS cycles, starved.value AS starved, stalled.value AS stalled,
       busy.value - starved.value - stalled.value AS working
FROM stage
JOIN total busy ON busy.name = 'gpu_cycles' AND busy.value > 0
JOIN total starved ON starved.name = prefix || '_starved'
JOIN total stalled ON stalled.name = prefix || '_stalled'
ORDER BY place;

-- How many IBS samples had each latency.
CREATE TEMP TABLE latencies AS
SELECT 'Fetches that hit the L1I' AS kind, ibsfetchlat AS cycles, count(*) AS samples
FROM ibs_fetch WHERE run = ?1 AND ibsfetchcomp AND NOT ibsicmiss GROUP BY 2
UNION ALL
SELECT 'Fetches that missed the L1I', ibsfetchlat, count(*)
FROM ibs_fetch WHERE run = ?1 AND ibsfetchcomp AND ibsicmiss GROUP BY 2
UNION ALL
SELECT 'Loads that missed the L1D', ibsdcmisslat, count(*)
FROM ibs_op WHERE run = ?1 AND ibsldop AND ibsdcmiss GROUP BY 2;

CREATE TEMP VIEW latency_summary AS
SELECT kind, sum(samples) AS samples, 1.0 * sum(cycles * samples) / sum(samples) AS mean,
       min(cycles) FILTER (WHERE rank >= 0.5) AS median,
       min(cycles) FILTER (WHERE rank >= 0.99) AS p99, max(cycles) AS longest
FROM (SELECT *, 1.0 * sum(samples) OVER (PARTITION BY kind ORDER BY cycles)
                / sum(samples) OVER (PARTITION BY kind) AS rank FROM latencies)
GROUP BY kind;
