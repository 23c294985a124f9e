-- The comparison, for a pull request's comment or a job's summary.

SELECT '### pmusim: ' || text FROM outcome;

SELECT '- **Why:** ' || markdown(text), '' FROM obstacles;

SELECT printf('- %s: %s', side, markdown(label || coalesce(' (' || (run ->> 'name') || ')', ''))), ''
FROM sides ORDER BY side;

SELECT printf('| %s | %s | %s | %s | %s | %s | %s |', markdown(name), markdown(region), grouped(base),
              grouped(new), change_text || coalesce(', ' || margin_text, ''), limit_text,
              iif(regressed, '**FAILED**', verdict)),
       '| Statistic | Region | Base | New | Change | Limit | |
|---|---|--:|--:|--:|--:|---|'
FROM changes WHERE listed;

SELECT text, '' FROM unlisted;

SELECT printf('| %s | %s | %s | %s | %s |', markdown(function), markdown(name), base_text,
              new_text, change_text),
       '| Function | Statistic | Base | New | Change |
|---|---|--:|--:|--:|'
FROM culprits;

SELECT printf('- Notice of %s: %s', side, markdown(note)), '' FROM notices;
SELECT '- Warning: ' || markdown(text), '' FROM warnings;
