-- What a perf.data holds of run ?1, as temporary tables. A row that is printed is a complaint.

SELECT printf('run %d is a mean over layouts, whose code lies in no file', ?1)
FROM layouts WHERE run = ?1;

-- A process is known by its first thread.
CREATE TEMP TABLE perf_threads AS
SELECT thread, t.trace, process, min(t.thread) OVER (PARTITION BY t.trace, process) AS first
FROM threads t WHERE run = ?1;

CREATE TEMP TABLE perf_tasks AS
SELECT t.thread, t.first,
       iif(t.thread = t.first, (SELECT first FROM perf_threads WHERE process = p.parent), t.first) AS parent,
       t.trace, basename(coalesce(p.program, 'trace' || t.trace)) AS name
FROM perf_threads t LEFT JOIN processes p ON p.run = ?1 AND p.process = t.process
ORDER BY t.process, t.thread;

-- `kind` is 0 for an overflow, 1 for IBS fetch and 2 for IBS op.
CREATE TEMP TABLE perf_samples AS
SELECT s.*, first FROM (
    SELECT 0 AS kind, coalesce(event, 'unnamed') AS event, cycle, core, thread, coalesce(period, 1) AS period,
           callers, pc, NULL AS ctl, NULL AS physical, NULL AS linear, NULL AS data, NULL AS data2,
           NULL AS data3, NULL AS target, NULL AS source, NULL AS modified
    FROM samples WHERE run = ?1
    UNION ALL
    SELECT 1, 'ibs_fetch//', cycle, core, thread, 16 * ibsfetchmaxcnt, NULL, linear, ctl, physical,
           NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM ibs_fetch WHERE run = ?1
    UNION ALL
    SELECT 2, 'ibs_op//', cycle, core, thread, (ibsopmaxcntext << 20) + 16 * ibsopmaxcnt, callers, pc, ctl,
           physical, linear, data, data2, data3, target, source, modified
    FROM ibs_op WHERE run = ?1) s
JOIN perf_threads USING (thread) ORDER BY cycle;

SELECT printf('run %d has no samples; ask for some, as with -e +cycles/period=10k/ or -e +ibs_op//', ?1)
WHERE NOT EXISTS (SELECT * FROM perf_samples);

-- The default IBS fetch samples come last, so that perf shows the user's own event first.
CREATE TEMP TABLE perf_events AS
SELECT kind, event, max(period) AS period, count(callers) > 0 AS has_callers
FROM perf_samples GROUP BY kind, event ORDER BY kind = 1, kind, event;
