-- The comparison, for scripts.

SELECT json_object(
    'regressed', json(CASE WHEN failures THEN 'true'
                           WHEN NOT EXISTS (SELECT * FROM obstacles) THEN 'false' END),
    'cannot_judge', json((SELECT json_group_array(text) FROM obstacles)),
    'base', json((SELECT json_set(run, '$.source', label) FROM sides WHERE side = 'base')),
    'new', json((SELECT json_set(run, '$.source', label) FROM sides WHERE side = 'new')),
    'statistics', json((SELECT json_group_array(json_object(
        'name', name, 'region', region, 'base', base, 'new', new, 'percent', percent,
        'limit_percent', limit_percent, 'floor', floor, 'margin', margin,
        'significant', json(CASE is_significant WHEN 1 THEN 'true' WHEN 0 THEN 'false' END),
        'regressed', json(CASE regressed WHEN 1 THEN 'true' WHEN 0 THEN 'false' END))) FROM changes)),
    'functions', json((SELECT json_group_array(json_object(
        'function', function, 'name', name, 'base', base, 'new', new)) FROM culprits)),
    'notices', json((SELECT json_group_array(json_object(
        'side', side, 'note', note, 'gap', gap)) FROM notices)),
    'warnings', json((SELECT json_group_array(text) FROM warnings)))
FROM outcome;
