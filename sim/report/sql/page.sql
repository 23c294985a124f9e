-- The data of run ?1's page, as one JSON object: the parts in `page`, and the source that they quote.

INSERT INTO page
WITH near (distance) AS (SELECT value FROM json_each('[-5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5]'))
SELECT 'source', json_group_array(json_array(file, json(lines))) FROM (
    SELECT file, json_group_object('' || line, substr(text, 1, 200)) AS lines FROM source_lines
    WHERE run = ?1 AND (file, line) IN (SELECT file, line + distance FROM quotes, near
                                        WHERE abs(distance) <= context AND line IS NOT NULL
                                          AND file IS NOT NULL)
    GROUP BY file);

-- With no < in it, nothing in the data can end the script element that holds it.
SELECT replace(json_group_object(key, json(json)), '<', '\u003c') FROM page;
