-- What a comparison is made from. A side is 'base' or 'new'.

CREATE TABLE sides (side TEXT PRIMARY KEY, label TEXT, run TEXT, all_functions INTEGER, exit_status);
CREATE TABLE facts (side TEXT, key TEXT, value TEXT);
CREATE TABLE notices (side TEXT, note TEXT, gap TEXT);

CREATE TABLE headline AS
SELECT key AS place, value AS name,
       value IN ('instructions', 'cycles', 'kernel_cycles', 'l1d_misses', 'l2_misses') AS is_main
FROM json_each('["instructions", "cycles", "kernel_cycles", "elapsed_cycles", "branch_misses",
                 "l1i_misses", "l1d_misses", "l2_misses", "dtlb_misses", "syscalls", "page_faults"]');

CREATE TABLE regions (region TEXT, side TEXT, PRIMARY KEY (region, side));

-- The scope is 'run' (whose subject is ''), 'region' or 'function'.
CREATE TABLE counts (scope TEXT, name TEXT, subject TEXT, side TEXT, value);
CREATE INDEX counts_by_name ON counts (scope, name, subject, side);

-- How far an estimate may be off, 19 times in 20. The region is '' for the whole run.
CREATE TABLE margins (name TEXT, region TEXT, side TEXT, margin, PRIMARY KEY (name, region, side));

CREATE TABLE limits (name TEXT, region TEXT, millionths INTEGER, floor INTEGER, by_pattern INTEGER);
CREATE INDEX limits_by_name ON limits (name, region);

-- Why the comparison cannot be judged.
CREATE TABLE obstacles (text TEXT);
