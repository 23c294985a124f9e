-- What the terminal report of run ?1 adds to the summary. Names come last on a line, so that a long
-- one upsets no column, and are cut or wrapped to fit its width, ?3.

SELECT '   ' || text, ' Notices:', ?3, 5 FROM notice;

CREATE TEMP TABLE slots AS
SELECT *, sum(slots) OVER (PARTITION BY scope, subject, module) AS all_slots
FROM (SELECT * FROM topdown WHERE run = ?1 AND scope = 'run' UNION ALL
      SELECT * FROM topdown WHERE run = ?1 AND scope = 'core' UNION ALL
      SELECT * FROM topdown WHERE run = ?1 AND scope = 'region' UNION ALL
      SELECT * FROM topdown WHERE run = ?1 AND scope = 'function');

SELECT printf('%17.1f%%  %-21s %s', 100.0 * slots / all_slots, category, meaning),
       printf(' Top-down, of %,d dispatch slots:', all_slots)
FROM slots JOIN topdown_categories USING (category)
WHERE scope = 'run' AND 200 * slots >= all_slots
ORDER BY category <> 'retiring', slots DESC, category;

WITH worst AS (
    SELECT *, row_number() OVER (PARTITION BY scope, subject, module
                                 ORDER BY category = 'retiring', slots DESC, category) AS place,
           coalesce(subject, '[' || basename(module) || ']', '[unknown]') AS title,
           (SELECT max(all_slots) FROM slots WHERE scope = 'run') AS of_run
    FROM slots WHERE scope <> 'run'
), ranked AS (
    SELECT *, row_number() OVER (PARTITION BY scope ORDER BY all_slots DESC, title) AS rank
    FROM worst WHERE place = 1 AND 200 * all_slots >= of_run
                 AND (scope <> 'core' OR all_slots < of_run)
)
SELECT printf('%17.1f%% %5.0f%% %-21s %s %s', 100.0 * all_slots / of_run, 100.0 * slots / all_slots,
              category, scope, short_name(title, ?3 - 57)),
       ' The largest loss of each:
      of all slots  of its own'
FROM ranked WHERE rank <= 8 ORDER BY scope = 'function', scope, rank;

-- A run from before the slots were counted has only the cycles in which nothing retired.
CREATE TEMP TABLE clusters AS
SELECT EXISTS (SELECT 1 FROM stats WHERE run = ?1 AND name = 'l3_lookups') AS have_l3;

CREATE TEMP TABLE causes AS
SELECT scope, subject, cycles,
       printf('%18s %8.1f %9.1f %8.1f %6.1f %6.1f%s %8.1f %6.1f  ', grouped(cycles),
              100.0 * retiring / cycles, 100.0 * front_end / cycles,
              100.0 * bad_speculation / cycles, 100.0 * core / cycles, 100.0 * l2 / cycles,
              iif(have_l3, printf(' %6.1f', 100.0 * l3 / cycles), ''),
              100.0 * (same_cluster + other_module) / cycles, 100.0 * dram / cycles) AS figures,
       coalesce(subject, '[' || basename(module) || ']', '[unknown]') AS title,
       row_number() OVER (PARTITION BY scope ORDER BY cycles DESC, subject) AS rank
FROM breakdown, clusters WHERE run = ?1 AND NOT EXISTS (SELECT * FROM slots);

SELECT figures || iif(scope = 'core', '', scope || ' ') ||
       iif(scope = 'function', short_name(title, ?3 - length(figures) - 9), title),
       ' Where the cycles went, in percent:
            cycles retiring front end bad spec   core     L2' || iif(have_l3, '     L3', '') ||
       ' other L2   DRAM'
FROM causes, clusters WHERE rank <= 8 AND 200 * cycles >= (SELECT whole FROM cost)
ORDER BY scope = 'function', scope, rank;

WITH yours AS (
    SELECT module, function, sum(value) AS value FROM own_lines JOIN cost USING (name) GROUP BY 1, 2
)
SELECT printf('%17.1f%% %13.1f%% %14s  %s', 100.0 * i.value / whole, 100.0 * yours.value / whole,
              iif(calls, grouped(calls), '-'), short_name(function, ?3 - 50)),
       printf(' Your functions, by %s:
  with all callees with libraries          calls', name)
FROM inclusive i JOIN cost USING (name) JOIN yours USING (module, function)
WHERE run = ?1 AND 100 * i.value >= whole ORDER BY i.value DESC, function LIMIT 10;

-- An installed or a stripped program has no functions of the user's.
SELECT printf('%17.1f%% %14s  %s', 100.0 * value / whole, iif(calls, grouped(calls), '-'),
              short_name(function, ?3 - 35)),
       printf(' Functions with all that they call, by %s:
  with all callees          calls', name)
FROM inclusive JOIN cost USING (name)
WHERE run = ?1 AND 100 * value >= whole AND function IS NOT NULL AND NOT EXISTS (SELECT * FROM own_lines)
  AND function NOT GLOB '_start*' AND function NOT GLOB '__libc_start*'
ORDER BY value DESC, function LIMIT 10;

SELECT printf('%*.1f%% %14s %12s%s %13s  %s', margin - 1, 100.0 * (counts ->> name) / whole,
              grouped(counts ->> 'instructions'), grouped(counts ->> 'l1d_misses'),
              iif(is_wide, printf(' %12s %12s', grouped(counts ->> 'l2_misses'),
                                  grouped(counts ->> 'dtlb_misses')), ''),
              grouped(counts ->> 'branch_misses'),
              short_name(function, ?3 - margin - iif(is_wide, 70, 44))),
       printf(' Hot functions:
%*s   instructions   l1d_misses%s branch_misses', margin, name,
              iif(is_wide, '    l2_misses  dtlb_misses', ''))
FROM (SELECT ?3 >= 112 AS is_wide, iif(?3 >= 90, 18, 13) AS margin),
     (SELECT function, name, whole, json_patch(zeros, counts) AS counts
      FROM by_function, cost,
           (SELECT json_group_object(name, 0) AS zeros FROM total WHERE value IS NOT NULL)
      WHERE 1000 * (counts ->> name) >= whole)
ORDER BY counts ->> name DESC, function LIMIT 10;

CREATE TEMP TABLE hot_lines AS
WITH choice AS (
    SELECT 2 * coalesce(sum(value), 0) > (SELECT whole FROM cost) AS is_yours
    FROM own_lines JOIN cost USING (name) WHERE place IS NOT NULL
), line AS (
    SELECT name, function, file, line, place, sum(value) AS value
    FROM (SELECT name, function, file, line, place, value FROM choice, own_lines WHERE is_yours
          UNION ALL
          SELECT name, function, file, line, place, value FROM choice, code WHERE is_yours IS NOT 1)
    WHERE place IS NOT NULL
      AND name IN ((SELECT name FROM cost), 'l1d_misses', 'l2_misses', 'branch_misses',
                   'kernel_cycles')
    GROUP BY 1, 2, 3, 4, 5
), ranked AS (
    SELECT *, row_number() OVER (PARTITION BY name ORDER BY value DESC, place) AS rank FROM line
)
SELECT name,
       substr(printf('%18s %6.1f%%  %s in %s%s', grouped(ranked.value),
                     100.0 * ranked.value / total.value, place, short_name(function, (?3 - 40) / 2),
                     (SELECT ':  ' || trim(replace(text, char(9), ' ')) FROM source_lines s
                      WHERE run = ?1 AND s.file = ranked.file AND s.line = ranked.line)),
              1, ?3) AS text
FROM ranked JOIN total USING (name) WHERE rank <= 5 AND 100 * ranked.value >= total.value
ORDER BY name, rank;

SELECT text, ' Hot lines, by ' || name || ':' FROM hot_lines JOIN cost USING (name);
SELECT text, ' Hot lines, by l1d_misses:' FROM hot_lines WHERE name = 'l1d_misses';
SELECT text, ' Hot lines, by l2_misses:' FROM hot_lines WHERE name = 'l2_misses';
SELECT text, ' Hot lines, by branch_misses:' FROM hot_lines WHERE name = 'branch_misses';
SELECT text, ' Hot lines, by kernel_cycles:' FROM hot_lines WHERE name = 'kernel_cycles';

SELECT count_line(value, name, ratio(100.0 * value, (SELECT value FROM total WHERE name = 'l1d_misses'))
                               || '% of l1d_misses'),
       ' Kinds of miss:'
FROM (SELECT name, sum(value) AS value FROM function_counts WHERE name GLOB 'l1d_*_misses'
      GROUP BY name)
ORDER BY value DESC;

SELECT printf('%18s %12s %12s  %s', grouped(sum(value * (name = 'l1d_misses'))),
              grouped(sum(value * (name = 'l2_misses'))),
              grouped(sum(value * (name = 'dtlb_misses'))),
              coalesce(short_name(variable, ?3 - 46), '[heap, stacks and the rest]')),
       ' Misses by variable:
        l1d_misses    l2_misses  dtlb_misses'
FROM variables
WHERE run = ?1 AND EXISTS (SELECT * FROM variables WHERE run = ?1 AND variable IS NOT NULL)
GROUP BY module, variable, address
HAVING 100 * sum(value * (name = 'l1d_misses')) >= (SELECT value FROM total WHERE name = 'l1d_misses')
ORDER BY sum(value * (name = 'l1d_misses')) DESC, variable LIMIT 5;

SELECT printf('%18s %12s %12s %12s  %s%s%s', grouped(counts ->> 'l1d_misses'),
              grouped(coalesce(counts ->> 'l2_misses', 0)), grouped(coalesce(counts ->> 'dtlb_misses', 0)),
              iif((SELECT value FROM total WHERE name = 'cycles') IS NULL, '-',
                  grouped((SELECT coalesce(sum(value), 0) FROM json_each(counts) WHERE key GLOB 'cycles_*'))),
              place, ' in ' || short_name(function, ?3 - 60), iif(blocks, ': ' || size, '')),
       ' Misses by allocation:
        l1d_misses    l2_misses  dtlb_misses stall cycles', ?3, 59
FROM allocation
WHERE 100 * (counts ->> 'l1d_misses') >= (SELECT value FROM total WHERE name = 'l1d_misses' AND value > 0)
ORDER BY counts ->> 'l1d_misses' DESC, allocation LIMIT 5;

SELECT printf('%18s  %-5s  0x%x%s%s%s: bytes %s; threads %s%s', grouped(transfers), kind, address,
              ' ' || variable,
              (SELECT iif(blocks, ' allocated at ', ' in ') || place FROM allocation a
               WHERE a.allocation = sharing.allocation),
              (SELECT ' (' || group_concat(field, ', ') || ')' FROM (
                   SELECT field FROM sharing_accesses s
                   WHERE (run, process, address) = (?1, sharing.process, sharing.address)
                   GROUP BY field ORDER BY min(byte))),
              offsets, threads, '; ' || sources),
       ' Contended cache lines:
         transfers  sharing', ?3, 27
FROM sharing WHERE run = ?1 ORDER BY transfers DESC, rowid LIMIT 5;

SELECT printf('%18s %8.1f %8d %8d %8d  %s', grouped(samples), mean, median, p99, longest, kind),
       ' IBS latencies, in cycles:
           samples     mean   median      99%  longest', ?3, 56
FROM latency_summary;

SELECT printf('%17.1f%% %7.1f%% %7.1f%%  %s', 100.0 * working / cycles, 100.0 * stalled / cycles,
              100.0 * starved / cycles, title),
       printf(' The GPU''s stages, over %,d GPU cycles:
           working  stalled  starved', cycles)
FROM gpu_stages;
