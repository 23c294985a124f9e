-- Ranks the `trials` of run ?1, stores them, and prints them in the style ?3, within ?4 columns.

CREATE TEMP TABLE tried AS
SELECT trials.*, runs.cycles - trials.cycles AS saved,
       CASE scope WHEN 'line' THEN printf(' at %s in %s', place, short_name(function, 40))
                  WHEN 'function' THEN ' in ' || short_name(place, 60)
                  WHEN 'variable' THEN ' to the variable ' || short_name(place, 60)
                  WHEN 'allocation' THEN printf(' to what %s allocated', place)
                  ELSE ' anywhere' END AS whereabouts
FROM trials, runs WHERE run = ?1;

-- A function says nothing new if one of its lines saves nearly as much.
INSERT INTO whatif (run, rank, ideal, kind, place, module, function, file, line, cycles, saved, sentence)
SELECT ?1, row_number() OVER (ORDER BY saved DESC, scope <> 'line', ideal), ideal, kind, place, module,
       function, file, line, cycles, saved,
       printf(CASE kind WHEN 'memory' THEN 'If no access%s missed the caches'
                        WHEN 'tlb' THEN 'If no access%s missed the TLB'
                        WHEN 'branches' THEN 'If no branch%s were mispredicted'
                        WHEN 'fetch' THEN 'If no code%s missed the L1I or the ITLB'
                        ELSE 'If no write%s took its cache line from other cores' END, whereabouts)
FROM tried t
WHERE scope <> 'function' OR NOT EXISTS (
    SELECT * FROM tried part
    WHERE part.kind = t.kind AND part.scope = 'line' AND part.saved >= 0.85 * t.saved
      AND (part.function = t.function OR part.function IN (
          SELECT function FROM profile WHERE run = ?1 AND inlined_into = t.function)));

CREATE TEMP TABLE ranking AS
SELECT w.*, runs.cycles AS whole, 100.0 * saved / runs.cycles AS percent,
       (SELECT trim(replace(text, char(9), ' ')) FROM source_lines s
        WHERE s.run = w.run AND s.file = w.file AND s.line = w.line) AS source
FROM whatif w JOIN runs USING (run) WHERE run = ?1 ORDER BY rank;

SELECT text, printf(' What a fix would gain, of the %,d cycles of run %d:', (SELECT whole FROM ranking), ?1),
       iif(step = 0, ?4, length(text)), 10
FROM (SELECT rank, 0 AS step,
             printf('%7.1f%%  %s, %s.', percent, sentence,
                    iif(saved > 0, printf('that would save %,d cycles', saved), 'nothing would be saved')) AS text
      FROM ranking
      UNION ALL SELECT rank, 1, substr('          ' || source, 1, ?4) FROM ranking WHERE source IS NOT NULL
      UNION ALL SELECT rank, 2, '          --ideal ' || iif(ideal GLOB '*[^-A-Za-z0-9_@:./]*',
                                                            '''' || replace(ideal, '''', '''\''''') || '''', ideal)
      FROM ranking)
WHERE ?3 = 'terminal' ORDER BY rank, step;

SELECT printf(' Run %d loses under 2%% of its slots to any cost that --ideal removes. ' ||
              '`pmusim report` shows what limits it.', ?1)
WHERE ?3 = 'terminal' AND NOT EXISTS (SELECT * FROM ranking);

SELECT json_object('run', ?1, 'cycles', (SELECT cycles FROM runs WHERE run = ?1), 'ranking', json((
    SELECT json_group_array(json_object(
        'rank', rank, 'ideal', ideal, 'kind', kind, 'place', place, 'function', function, 'file', file,
        'line', line, 'source', source, 'cycles', cycles, 'saved', saved, 'sentence', sentence))
    FROM ranking)))
WHERE ?3 = 'json';

SELECT 'rank,ideal,kind,place,function,file,line,source,cycles,saved,sentence' WHERE ?3 = 'csv';
SELECT csv(rank, ideal, kind, place, function, file, line, source, cycles, saved, sentence)
FROM ranking WHERE ?3 = 'csv' ORDER BY rank;
