-- The comparison, for a terminal.

SELECT printf(' %-5s %s%s', side || ':', label, ' (' || (run ->> 'name') || ')'), ''
FROM sides ORDER BY side;

SELECT rtrim(printf('%18s %16s %11s %10s %-6s  %s%s%s', grouped(base), grouped(new), change_text,
                    limit_text, verdict, name, ' in ' || region, ' (' || margin_text || ')')),
       '              base              new      change      limit'
FROM changes WHERE listed;

SELECT ' ' || text, '' FROM unlisted;

SELECT printf('%18s %16s %18s  %s in %s', base_text, new_text, change_text, name, function),
       ' The functions that changed most:'
FROM culprits;

SELECT printf(' Notice of %s: %s', side, note), '' FROM notices;
SELECT ' Warning: ' || text, '' FROM warnings;
SELECT ' ' || text || iif(EXISTS (SELECT * FROM obstacles), ':', '.'), '' FROM outcome;
SELECT '   ' || text FROM obstacles;
SELECT '';
