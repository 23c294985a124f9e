-- Each trace of a mix, alone and together. ?1 is a JSON array: the run together, and then each
-- run alone. ?2 is the form: terminal, json or csv.

CREATE TEMP TABLE members AS
SELECT r.trace, r.run AS run_alone, shared.run AS run_together, shared.instructions,
       own.cycles AS alone, shared.cycles AS together, 1.0 * shared.cycles / own.cycles AS slowdown
FROM json_each(?1) listed
JOIN runs r ON r.run = listed.value
JOIN passes own ON own.run = r.run
JOIN passes shared ON shared.run = json_extract(?1, '$[0]') AND shared.trace = listed.key - 1
ORDER BY listed.key;

CREATE TEMP TABLE whole AS
SELECT sum(1 / slowdown) AS speedup, min(slowdown) / max(slowdown) AS fairness, count(*) AS traces
FROM members;

SELECT printf('%15s %15s %15s %9s  %s', 'instructions', 'cycles alone', 'together', 'slowdown', 'trace')
WHERE ?2 = 'terminal';
SELECT printf('%15s %15s %15s %9.2f  %s', grouped(instructions), grouped(alone), grouped(together),
              slowdown, trace)
FROM members WHERE ?2 = 'terminal' ORDER BY rowid;
SELECT printf('Weighted speed-up %.2f of %d. Fairness %.2f of 1.', speedup, traces, fairness)
FROM whole WHERE ?2 = 'terminal';
SELECT printf('Stored as run %d together, and runs %s alone.', run_together, group_concat(run_alone, ', '))
FROM members GROUP BY '' HAVING ?2 = 'terminal';

SELECT json_object('weighted_speedup', speedup, 'fairness', fairness,
    'traces', json((SELECT json_group_array(json_object(
        'trace', trace, 'instructions', instructions, 'cycles_alone', alone,
        'cycles_together', together, 'slowdown', slowdown, 'run_alone', run_alone,
        'run_together', run_together)) FROM members)))
FROM whole WHERE ?2 = 'json';

SELECT 'trace,instructions,cycles_alone,cycles_together,slowdown,run_alone,run_together,'
    || 'weighted_speedup,fairness' WHERE ?2 = 'csv';
SELECT csv(trace, instructions, alone, together, slowdown, run_alone, run_together, speedup, fairness)
FROM members, whole WHERE ?2 = 'csv' ORDER BY members.rowid;
