-- Run ?1 as JSON with one count to a line, so that its history reads well. Unless ?2 is set, a
-- function's count is left out when it is under a thousandth of the total, and so are the folders
-- in a notice's paths.

WITH region AS (
    SELECT region, name, CASE WHEN count(value) = count(*) THEN sum(value) END AS value
    FROM regions WHERE run = ?1 AND pmu IS NULL GROUP BY region, name
), keyed AS (
    -- A library's function that has a namesake elsewhere gets its library's name, with no version.
    SELECT function || iif(instr(basename(module), '.so') AND function NOT GLOB '[[]*' AND function IN (
               SELECT function FROM function_counts GROUP BY 1 HAVING count(DISTINCT basename(module)) > 1),
               ' [' || substr(basename(module), 1, instr(basename(module), '.so') + 2) || ']', '') AS function,
           name, value
    FROM function_counts
), function AS (
    SELECT function, name, sum(f.value) AS value FROM keyed f JOIN total USING (name)
    GROUP BY function, name HAVING ?2 OR 1000 * sum(f.value) >= total.value
), margin (region, name, margin) AS (
    SELECT NULL, name, max(high - value, value - low) FROM estimates WHERE run = ?1 AND high > low
    UNION ALL SELECT region, name, max(high - value, value - low) FROM region_estimates
              WHERE run = ?1 AND high > low
), entry (part, text) AS (
    SELECT 'totals', json_quote(name) || ': ' || json_quote(value) FROM total
    UNION ALL SELECT 'regions', json_quote(region) || ': ' || json_group_object(name, value)
              FROM region GROUP BY region
    UNION ALL SELECT 'margins', json_object('region', region, 'of', json_group_object(name, margin))
              FROM margin GROUP BY region
    UNION ALL SELECT 'functions', json_quote(function) || ': ' || json_group_object(name, value)
              FROM function GROUP BY function
    UNION ALL SELECT 'notices', json_object('note', printf('run %d was %s', run, status), 'gap', 'cut')
              FROM runs WHERE run = ?1 AND status <> 'complete'
    UNION ALL SELECT 'notices', json_object('note', iif(?2, text, without_folders(text)), 'gap', gap)
              FROM notice
), part AS (
    SELECT part, group_concat('
    ' || text, ',') AS text FROM entry GROUP BY part
)
SELECT printf('{
  "pmusim_baseline": 1,
  "run": %s,
  "notices": [%s
  ],
  "settings": %s,
  "totals": {%s
  },
  "regions": {%s
  },%s
  "all_functions": %s,
  "functions": {%s
  }
}',
    json_object('name', name, 'machine', machine, 'mode', mode, 'seed', seed, 'part', part,
                'pins', pins, 'ideals', ideals, 'layouts', (SELECT max(layout) + 1 FROM layouts WHERE run = ?1),
                'code_places', (SELECT sum(start) FROM (
                    SELECT min(module_offset) AS start FROM instruction_costs WHERE run = ?1
                    GROUP BY module, coalesce(inlined_into, function)
                    HAVING 100 * sum(instructions) >= (SELECT value FROM total WHERE name = 'instructions'))),
                'fingerprint', fingerprint, 'version', version,
                'exit_status', coalesce(exit_status, (SELECT max(old_exit_status) FROM notice))),
    (SELECT text FROM part WHERE part = 'notices'),
    (SELECT json_group_object(key, value) FROM settings WHERE run = ?1),
    (SELECT text FROM part WHERE part = 'totals'),
    (SELECT text FROM part WHERE part = 'regions'),
    (SELECT '
  "margins": [' || text || '
  ],' FROM part WHERE part = 'margins'),
    iif(?2, 'true', 'false'),
    (SELECT text FROM part WHERE part = 'functions'))
FROM runs WHERE run = ?1;
