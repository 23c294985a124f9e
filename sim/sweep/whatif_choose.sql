-- Fills `trials` with the ?2 --ideals that seem likeliest to save cycles in run ?1.

PRAGMA temp_store = MEMORY;

-- The statistics that speak for each kind: the slots that it loses, and the misses behind those. The
-- cycles of a miss speak too, since its slots are bad speculation if a mispredicted branch waits for it.
CREATE TEMP TABLE evidence (kind, name, unit);
INSERT INTO evidence VALUES
    ('memory', 'lost_l2', 'slots'), ('memory', 'lost_l3', 'slots'), ('memory', 'lost_dram', 'slots'),
    ('memory', 'lost_stores', 'slots'), ('memory', 'lost_other_cores', 'slots'),
    ('memory', 'cycles_l2', 'cycles'), ('memory', 'cycles_l3', 'cycles'), ('memory', 'cycles_dram', 'cycles'),
    ('memory', 'l1d_misses', 'misses'),
    ('tlb', 'lost_dtlb', 'slots'), ('tlb', 'dtlb_misses', 'misses'),
    ('branches', 'lost_speculation', 'slots'), ('branches', 'branch_misses', 'misses'),
    ('fetch', 'lost_l1i', 'slots'), ('fetch', 'lost_itlb', 'slots'), ('fetch', 'l1i_misses', 'misses'),
    ('sharing', 'transfers', 'misses');

CREATE TEMP TABLE core AS SELECT value AS width FROM settings WHERE run = ?1 AND key = 'core.width';

-- A file goes by its last part, unless another has the same.
CREATE TEMP TABLE files AS
SELECT file, iif(count(*) OVER (PARTITION BY basename(file)) > 1, file, basename(file)) AS short
FROM (SELECT file FROM profile WHERE run = ?1 UNION SELECT file FROM own_costs WHERE run = ?1
      UNION SELECT file FROM allocations WHERE run = ?1)
WHERE file IS NOT NULL;

CREATE TEMP TABLE counts (scope, module, function, file, line, variable, name, value);

INSERT INTO counts
SELECT 'everywhere', NULL, NULL, NULL, NULL, NULL, name, value FROM totals WHERE run = ?1
UNION ALL
SELECT 'everywhere', NULL, NULL, NULL, NULL, NULL, 'transfers', transfers FROM sharing WHERE run = ?1
UNION ALL
SELECT 'function', module, coalesce(inlined_into, function), NULL, NULL, NULL, name, value
FROM profile WHERE run = ?1 AND function IS NOT NULL
UNION ALL
SELECT 'function', module, coalesce(inlined_into, function), NULL, NULL, NULL, 'transfers', transfers
FROM sharing_accesses WHERE run = ?1 AND function IS NOT NULL
UNION ALL
SELECT 'line', module, function, file, line, NULL, name, value FROM own_profile
WHERE run = ?1 AND line > 0 AND (library_module IS NULL OR library_module = module)
UNION ALL
SELECT 'line', module, function, file, line, NULL, 'transfers', transfers FROM sharing_accesses
WHERE run = ?1 AND (file, line) IN (SELECT file, line FROM own_costs WHERE run = ?1)
UNION ALL
SELECT 'variable', module, NULL, NULL, NULL, variable, name, value FROM variables
WHERE run = ?1 AND variable IS NOT NULL
UNION ALL
SELECT 'variable', NULL, NULL, NULL, NULL, variable, 'transfers', transfers FROM sharing_accesses
WHERE run = ?1 AND variable IS NOT NULL
UNION ALL
SELECT 'allocation', module, function, file, line, NULL, name, value FROM allocations
WHERE run = ?1 AND kind IN ('heap', 'mapping') AND line > 0;

CREATE TEMP TABLE places AS
SELECT kind, scope, max(module) AS module, max(function) AS function, file, line,
       CASE scope WHEN 'function' THEN function WHEN 'variable' THEN variable
                  ELSE short || ':' || line END AS place,
       max(total(value * (unit = 'slots')), width * total(value * (unit = 'cycles'))) AS lost,
       total(value * (unit = 'misses')) AS misses
FROM counts JOIN evidence USING (name) LEFT JOIN files USING (file), core
WHERE kind <> 'fetch' OR scope <> 'line' GROUP BY kind, scope, place;

-- A place's weight is the slots that it lost, or its share of all that were lost, by its misses.
-- The second finds a miss that hides behind another. Where most misses are transfers, `sharing`
-- takes the place of `memory`.
CREATE TEMP TABLE weighed AS
WITH whole AS (
    SELECT iif(s.kind = 'sharing', 'sharing', w.kind) AS kind, w.lost, max(w.misses, s.misses, 1) AS misses
    FROM places w JOIN places s ON s.scope = 'everywhere' AND w.kind = replace(s.kind, 'sharing', 'memory')
    WHERE w.scope = 'everywhere'
)
SELECT p.*, max(iif(kind = 'branches', 0, p.lost), whole.lost * p.misses / whole.misses) /
            (SELECT total(value) * width FROM stats, core WHERE run = ?1 AND name = 'cycles') AS weight
FROM places p JOIN whole USING (kind)
WHERE NOT (kind = 'memory' AND (scope, coalesce(place, '')) IN (
    SELECT s.scope, coalesce(s.place, '') FROM places s
    WHERE s.kind = 'sharing' AND s.scope = p.scope AND s.place IS p.place AND s.misses > 0
      AND 2 * s.misses >= p.misses));

-- A whole kind is tried only if no one place has half of it. `cycles` are filled in later.
CREATE TEMP TABLE trials AS
SELECT kind || coalesce('@' || iif(scope = 'allocation', 'heap:', '') || place, '') AS ideal,
       kind, scope, place, module, function, file, line, NULL AS cycles
FROM (SELECT *, row_number() OVER (PARTITION BY kind, scope ORDER BY weight DESC, place) AS choice
      FROM weighed) w
WHERE weight >= 0.02 AND choice <= iif(scope = 'line', 3, 2) AND (scope <> 'everywhere' OR NOT EXISTS (
    SELECT * FROM weighed WHERE kind = w.kind AND scope <> 'everywhere' AND 2 * weight >= w.weight))
GROUP BY ideal ORDER BY weight / choice DESC, scope <> 'line', ideal LIMIT ?2;
