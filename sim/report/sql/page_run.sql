-- The page's data about run ?1 as a whole. Each of the page's scripts adds its parts to `page`, and
-- the lines whose text it shows to `quotes`. Every list has a bound, whatever the run's size.

CREATE TEMP TABLE page (key, json);
CREATE TEMP TABLE quotes (file, line, context);

-- The kinds of miss are counted only by the profile.
CREATE TEMP TABLE wholes AS
SELECT name, value FROM total
UNION ALL
SELECT name, sum(value) FROM function_counts WHERE name NOT IN (SELECT name FROM total) GROUP BY name;
CREATE INDEX wholes_by_name ON wholes (name);

INSERT INTO page
SELECT 'run', json_object(
    'number', run, 'name', name, 'status', status, 'machine', machine, 'mode', mode,
    'trace', trace_without_arguments(command, trace),
    'command', command_without_arguments(command, trace),
    'fingerprint', fingerprint, 'version', version, 'ideals', ideals, 'cycles', cycles,
    'duration', duration(cycles, (SELECT value FROM settings WHERE run = ?1 AND key = 'clock')))
FROM runs WHERE run = ?1;

INSERT INTO page SELECT 'notices', json_group_array(text) FROM notice;
INSERT INTO page SELECT 'cost', json_quote((SELECT name FROM cost));
INSERT INTO page SELECT 'settings', json_group_object(key, value) FROM settings WHERE run = ?1;
INSERT INTO page SELECT 'notes', json_group_object(name, note) FROM total WHERE value IS NULL;

-- In the order of their declaration, since one meaning may go on from the one before.
INSERT INTO page
SELECT 'totals', json_group_object(name, value) FROM (
    SELECT name, value FROM wholes LEFT JOIN (SELECT name, min(rowid) AS place FROM meanings
                                              GROUP BY name) USING (name)
    ORDER BY place NULLS LAST, name);

INSERT INTO page
SELECT 'meanings', json_group_object(name, meaning) FROM (
    SELECT name, meaning, min(rowid) FROM meanings
    WHERE name IN (SELECT name FROM total UNION SELECT key FROM settings WHERE run = ?1)
    GROUP BY name);

INSERT INTO page
SELECT 'estimates', json_group_object(name, json_array(low, high))
FROM estimates WHERE run = ?1 AND high > low;

INSERT INTO page
SELECT 'layouts', json_group_object(name, json(by_layout)) FROM (
    SELECT name, json_group_array(value) AS by_layout FROM (
        SELECT name, value FROM layouts
        WHERE run = ?1 AND name IN ('cycles', 'l1i_misses', 'l1d_misses', 'branch_misses')
        ORDER BY name, layout)
    GROUP BY name);

INSERT INTO page
SELECT 'categories', json_group_array(json_array(category, name, meaning)) FROM topdown_categories
WHERE (SELECT value FROM total WHERE name = 'lost_dram') IS NOT NULL;

CREATE TEMP TABLE key_statistics AS
SELECT name FROM total
WHERE name GLOB 'cycles*' OR name GLOB 'lost_*'
   OR name IN ('instructions', 'loads', 'stores', 'l1d_misses', 'dtlb_misses', 'branch_misses');

INSERT INTO page
SELECT 'cores', json_group_array(json_object('name', unit, 'counts', json(counts))) FROM (
    SELECT unit, json_group_object(name, value) AS counts FROM stats
    WHERE run = ?1 AND unit GLOB 'core*' AND value > 0 AND name IN key_statistics
    GROUP BY unit HAVING max(name IN ('instructions', 'loads', 'stores'))
    ORDER BY min(rowid) LIMIT 128);

INSERT INTO page
SELECT 'regions', json_group_array(json_object(
    'name', substr(region, 1, 1000), 'counts', json(counts),
    'interval', json((SELECT json_array(low, high) FROM region_estimates e
                      WHERE run = ?1 AND e.region = r.region AND name = 'cycles' AND high > low))))
FROM (SELECT region, json_group_object(name, value) AS counts
      FROM (SELECT region, name, sum(value) AS value FROM regions
            WHERE run = ?1 AND pmu IS NULL AND (name IN key_statistics OR name = 'l2_misses')
            GROUP BY 1, 2 HAVING sum(value) > 0)
      GROUP BY region ORDER BY sum(value * (name = (SELECT name FROM cost))) DESC, region LIMIT 50) r;

-- An event that was asked for twice is shown twice, not added to itself.
INSERT INTO page
SELECT 'counters', json_group_array(json_object(
    'event', event, 'value', value, 'note', note, 'counted', counted, 'units', json(units)))
FROM (SELECT pmu || '::' || event AS event, sum(value) AS value, max(note) AS note,
             1.0 * sum(running) / sum(enabled) AS counted,
             json_group_array(json_array(unit, value)) AS units
      FROM (SELECT *, rowid AS place,
                   row_number() OVER (PARTITION BY pmu, unit, event ORDER BY rowid) AS asking
            FROM counters WHERE run = ?1 ORDER BY rowid)
      GROUP BY pmu, event, asking ORDER BY min(place)
      LIMIT (SELECT 4000 / max(1, count(DISTINCT unit)) FROM counters WHERE run = ?1));

-- As text, since a register may hold more bits than a JavaScript number.
INSERT INTO page
SELECT 'reads', json_object('count', (SELECT count(*) FROM reads WHERE run = ?1),
    'first', json_group_array(json_object(
        'label', substr(label, 1, 200), 'core', core, 'cycle', cycle, 'value', grouped(value),
        'hex', iif(value IS NULL, NULL, printf('0x%llx', value)), 'fault', fault, 'note', note)))
FROM (SELECT * FROM reads WHERE run = ?1 ORDER BY rowid LIMIT 200);

-- Neighbouring intervals are merged into steps, fewer for a machine with many units.
CREATE TEMP TABLE merging AS
SELECT count(*) AS intervals, min(interval) AS first,
       1 + (count(*) - 1) / (SELECT min(240, 8000 / count(DISTINCT unit)) FROM stats WHERE run = ?1)
           AS per_step
FROM interval_spans WHERE run = ?1;

CREATE TEMP TABLE series AS
SELECT unit, name, json_group_object('' || step, value) AS steps
FROM (SELECT unit, name, (interval - first) / per_step AS step, sum(value) AS value
      FROM merging CROSS JOIN interval_values
      WHERE (name GLOB 'cycles_*' OR
             name IN ('instructions', 'l1d_misses', 'l2_hits', 'l2_joins', 'l2_upgrades', 'l2_misses',
                      'gpu_cycles', 'gpu_vertices', 'gpu_pixels', 'gpu_blit_bytes'))
        AND run = ?1 AND pmu IS NULL AND name NOT IN (SELECT name FROM total WHERE value IS NULL)
      GROUP BY 1, 2, 3)
GROUP BY 1, 2;

INSERT INTO page
SELECT 'timeline', json_object(
    'intervals', intervals, 'merged', per_step,
    'steps', json((SELECT json_group_array(json_array(start, end, cycles)) FROM (
        SELECT min(start_cycle) AS start, max(end_cycle) AS end,
               sum(end_cycle - start_cycle) AS cycles
        FROM interval_spans, merging m WHERE run = ?1 GROUP BY (interval - m.first) / m.per_step))),
    'units', json((SELECT json_group_object(unit, json(names)) FROM (
        SELECT unit, json_group_object(name, json(steps)) AS names FROM series
        WHERE unit IN (SELECT unit FROM stats WHERE run = ?1 AND value > 0 AND name IN (
            'instructions', 'loads', 'stores', 'l2_lookups', 'gpu_cycles'))
        GROUP BY unit ORDER BY length(unit), unit))))
FROM merging WHERE intervals > 0;

INSERT INTO page
SELECT 'latencies', json_group_array(json_object(
    'kind', kind, 'samples', samples, 'median', median, 'p99', p99,
    'counts', json((SELECT json_group_array(json_array(cycles, samples)) FROM (
        SELECT min(cycles, 1024) AS cycles, sum(samples) AS samples FROM latencies l
        WHERE l.kind = s.kind GROUP BY 1)))))
FROM latency_summary s;

INSERT INTO page
SELECT 'gpu', json_group_array(json_object(
    'title', title, 'working', working, 'stalled', stalled, 'starved', starved)) FROM gpu_stages;
