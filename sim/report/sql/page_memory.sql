-- The page's data about the memory of run ?1: its allocations, variables and contended lines.

CREATE TEMP TABLE contended AS
SELECT * FROM sharing WHERE run = ?1 ORDER BY transfers DESC, rowid LIMIT 20;

-- Memory is ranked by the cycles spent waiting for it or, without time, by its misses.
CREATE TEMP TABLE waiting AS
SELECT iif((SELECT value FROM total WHERE name = 'cycles') > 0, 'cycles_*', 'l1d_misses') AS pattern;

CREATE TEMP TABLE uses AS
SELECT allocation, module, function, file, line, module_offset, block_offset, stride, type, field,
       json_group_object(name, value) AS counts, sum(value * (name GLOB pattern)) AS weight,
       sum(value * (name = 'l1d_misses')) AS misses
FROM allocation_accesses, waiting WHERE run = ?1 GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10;

-- The allocation that each of the slowest lines waits for most, and its commonest use of that.
CREATE TEMP TABLE awaited AS
SELECT * FROM (
    SELECT *, row_number() OVER (PARTITION BY rank ORDER BY of_allocation DESC, allocation,
                                                            weight DESC, block_offset) AS choice
    FROM (SELECT s.rowid AS rank, u.*, sum(weight) OVER (PARTITION BY s.rowid, allocation) AS of_allocation
          FROM slow_lines s JOIN uses u
          ON u.function = s.function AND u.module IS s.module AND u.file IS s.file AND u.line IS s.line))
WHERE choice = 1 AND of_allocation > 0;

INSERT INTO page
SELECT 'awaited', json_group_object('' || (rank - 1), json_object(
    'allocation', allocation, 'weight', of_allocation, 'offset', block_offset, 'stride', stride,
    'field', field, 'type', short_name(type, 50)))
FROM awaited;

CREATE TEMP TABLE shown_allocations AS
WITH weighed AS (
    SELECT allocation, file, line, sum(value * (name GLOB pattern)) AS weight,
           sum(value * (name = 'l1d_misses')) AS misses
    FROM allocations, waiting WHERE run = ?1 GROUP BY allocation
), ranked AS (
    SELECT *, min(row_number() OVER (ORDER BY weight DESC, allocation),
                  row_number() OVER (ORDER BY misses DESC, allocation)) AS rank FROM weighed
)
SELECT * FROM ranked JOIN allocation USING (allocation)
WHERE (rank <= 12 AND 200 * misses >= (SELECT value FROM total WHERE name = 'l1d_misses' AND value > 0))
   OR (rank <= 3 AND weight > 0)
   OR allocation IN (SELECT allocation FROM awaited UNION SELECT allocation FROM contended)
ORDER BY weight DESC, misses DESC, allocation;

CREATE TEMP TABLE shown_uses AS
SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY allocation
                                            ORDER BY weight DESC, misses DESC, block_offset) AS rank
               FROM uses WHERE allocation IN (SELECT allocation FROM shown_allocations))
WHERE rank <= 10 ORDER BY allocation, rank;

INSERT INTO quotes SELECT file, line, 5 FROM shown_allocations UNION SELECT file, line, 5 FROM shown_uses;
INSERT INTO page
SELECT 'allocations', json_group_array(json_object(
    'number', allocation, 'file', file, 'line', line, 'place', place, 'short', short_name(function, 70),
    'size', iif(blocks, size, NULL), 'counts', json(counts),
    'uses', json((SELECT json_group_array(json_object(
        'file', file, 'line', line, 'short', short_name(function, 70), 'module', basename(module),
        'at', iif(module_offset IS NULL, NULL, printf('0x%x', module_offset)),
        'offset', block_offset, 'stride', stride, 'field', field, 'type', short_name(type, 50),
        'counts', json(u.counts))) FROM shown_uses u WHERE u.allocation = a.allocation))))
FROM shown_allocations a;

INSERT INTO page
SELECT 'variables', json_group_array(json_object(
    'name', short_name(variable, 200), 'size', size, 'counts', json(counts)))
FROM (SELECT variable, size, json_group_object(name, value) AS counts
      FROM (SELECT module, variable, address, size, name, sum(value) AS value FROM variables
            WHERE run = ?1 GROUP BY 1, 2, 3, 4, 5)
      GROUP BY module, variable, address ORDER BY sum(value * (name = 'l1d_misses')) DESC LIMIT 15);

CREATE TEMP TABLE contending AS
SELECT c.rowid AS owner, a.*, c.transfers AS of_line,
       row_number() OVER (PARTITION BY c.rowid ORDER BY a.transfers DESC) AS rank
FROM contended c JOIN sharing_accesses a USING (run, process, address);

-- A line is called after what has a tenth of its transfers, and not after a quiet neighbour.
INSERT INTO quotes SELECT file, line, 5 FROM contending WHERE rank <= 16;
INSERT INTO page
SELECT 'sharing', json_group_array(json_object(
    'address', printf('0x%x', address), 'kind', kind, 'transfers', transfers,
    'holds', json((SELECT json_group_array(title) FROM (
        SELECT coalesce(short_name(variable, 200),
                        (SELECT iif(blocks, 'allocated at ', '') || place FROM allocation
                         WHERE allocation = a.allocation AND kind <> 'other')) AS title
        FROM contending a WHERE owner = c.rowid
        GROUP BY title HAVING title IS NOT NULL AND 10 * sum(transfers) >= max(of_line)
        ORDER BY sum(transfers) DESC, title))),
    'accesses', json((SELECT json_group_array(json_object(
        'thread', thread, 'access', access, 'byte', byte, 'size', size, 'transfers', transfers,
        'data', coalesce(field, short_name(variable, 70)), 'file', file, 'line', line,
        'short', short_name(function, 70), 'module', basename(module),
        'at', iif(module_offset IS NULL, NULL, printf('0x%x', module_offset))))
        FROM contending WHERE owner = c.rowid AND rank <= 16))))
FROM contended c;
