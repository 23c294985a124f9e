-- What the terminal report of run ?1 starts with: the user's own slowest lines. ?3 is its width.

CREATE TEMP TABLE slowest AS
SELECT row_number() OVER (ORDER BY sum(value) DESC, place, function) AS rank,
       module, function, file, line, place, sum(value) AS value
FROM own_lines JOIN cost USING (name) GROUP BY module, function, file, line
HAVING 50 * sum(value) >= whole ORDER BY rank LIMIT 3;

-- All their statistics, by the library function that had them.
CREATE TEMP TABLE slowest_counts AS
SELECT rank, library, o.name, o.value
FROM slowest s JOIN own_lines o ON o.function = s.function AND o.module IS s.module
                               AND o.file IS s.file AND o.line IS s.line;

-- What is said under each, in order of `step`.
CREATE TEMP TABLE remarks (rank, step, text);

INSERT INTO remarks
SELECT rank, 1, trim(replace(text, char(9), ' '))
FROM slowest JOIN source_lines USING (file, line) WHERE run = ?1;

WITH cause (name, words) AS (VALUES
    ('cycles_retiring', 'running instructions'), ('cycles_front_end', 'waiting for code'),
    ('cycles_bad_speculation', 'after mispredictions'), ('cycles_core', 'waiting within the core'),
    ('cycles_l2', 'waiting for the L2'), ('cycles_l3', 'waiting for the L3'),
    ('cycles_same_cluster', 'waiting for other cores'),
    ('cycles_other_module', 'waiting for other cores'), ('cycles_dram', 'waiting for DRAM')
), shares AS (
    SELECT rank, words, 100.0 * sum(c.value) / s.value AS percent
    FROM slowest_counts c JOIN cause USING (name) JOIN slowest s USING (rank)
    WHERE (SELECT name FROM cost) = 'cycles' GROUP BY rank, words HAVING percent >= 20
    ORDER BY rank, percent DESC
)
INSERT INTO remarks
SELECT rank, 2, 'cause: ' || group_concat(printf('%.0f%% %s', percent, words), ', ')
FROM shares GROUP BY rank;

WITH folded AS (
    SELECT rank, library, 100.0 * sum(value) / whole AS percent,
           row_number() OVER (PARTITION BY rank ORDER BY sum(value) DESC, library) AS place
    FROM slowest_counts JOIN cost USING (name) WHERE library IS NOT NULL GROUP BY rank, library
)
INSERT INTO remarks
SELECT rank, 10 + place, printf('%4.1f%% in %s', percent, short_name(library, ?3 - 20))
FROM folded WHERE place <= 2 AND percent >= 1;

SELECT text, printf(' Your slowest lines, by %s, with the library code that they call:', name)
FROM (SELECT rank, 0 AS step,
             printf('%7.1f%%  %s%s', 100.0 * value / whole, place || ' in ',
                    short_name(function, ?3 - 14 - length(coalesce(place, '')))) AS text
      FROM slowest, cost
      UNION ALL
      SELECT rank, step, '          ' || substr(text, 1, ?3 - 10) FROM remarks), cost
ORDER BY rank, step;
