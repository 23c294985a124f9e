-- A run's summary, for spreadsheets. ?1 is the run.

SELECT 'run,trace,kind,unit,name,value,low,high,note';

SELECT csv(runs.run, trace, 'total', unit, t.name, t.value, low, high, t.note)
FROM runs JOIN totals t USING (run) LEFT JOIN (SELECT * FROM estimates WHERE run = ?1) e ON e.name = t.name
WHERE runs.run = ?1 AND t.run = ?1;

SELECT csv(run, trace, 'counter', unit, pmu || '::' || event, value, NULL, NULL, c.note)
FROM runs JOIN counters c USING (run) WHERE run = ?1 ORDER BY c.rowid;

SELECT csv(run, trace, 'read', 'core' || core, label, value, NULL, NULL, coalesce(fault, r.note))
FROM runs JOIN reads r USING (run) WHERE run = ?1 ORDER BY r.rowid;
