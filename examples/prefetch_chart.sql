-- Draws speed-up, coverage and accuracy from a sweep of l2.prefetcher that has the value none:
--
--     sqlite3 FILE.db <prefetch_chart.sql >chart.svg
.mode list
.headers off

WITH point AS (
  SELECT trace, "l2.prefetcher" AS prefetcher, coverage, accuracy,
    1.0 * (SELECT max(cycles) FROM sweep base
           WHERE base.trace = sweep.trace AND base."l2.prefetcher" = 'none') / cycles AS speed_up
  FROM sweep JOIN prefetching USING (run) WHERE level = 'l2' AND prefetcher <> 'none'),
line AS (
  SELECT *, 16 * row_number() OVER (ORDER BY trace, prefetcher)
      + 26 * dense_rank() OVER (ORDER BY trace) AS y,
    67 * dense_rank() OVER (ORDER BY prefetcher) + 140 AS hue
  FROM point),
panel (x, title, most) AS (VALUES
  (130, 'Speed-up', (SELECT max(1, max(speed_up)) FROM point)),
  (350, 'Coverage', 1), (570, 'Accuracy', 1)),
bar AS (
  SELECT *, CASE title WHEN 'Speed-up' THEN speed_up WHEN 'Coverage' THEN coverage ELSE accuracy END
    AS value
  FROM line, panel)
SELECT printf('<svg xmlns="http://www.w3.org/2000/svg" width="790" height="%d"'
    || ' font-family="sans-serif" font-size="12"><rect width="100%%" height="100%%" fill="white"/>',
    max(y) + 24) FROM line
UNION ALL SELECT printf('<text x="%d" y="18" font-weight="bold">%s</text>', x, title) FROM panel
UNION ALL SELECT printf('<text x="8" y="%d" font-weight="bold">%s</text>', min(y) - 5,
    replace(replace(trace, '&', '&amp;'), '<', '&lt;')) FROM line GROUP BY trace
UNION ALL SELECT printf('<text x="16" y="%d">%s</text>', y + 11, prefetcher) FROM line
UNION ALL SELECT printf('<rect x="%d" y="%d" width="%.1f" height="13" fill="hsl(%d,55%%,50%%)"/>'
    || '<text x="%.1f" y="%d">%s</text>', x, y, 170 * value / most, hue % 360,
    x + 4 + 170 * coalesce(value, 0) / most, y + 11,
    CASE WHEN value IS NULL THEN 'no prefetches' WHEN title = 'Speed-up' THEN printf('%.2f', value)
      ELSE printf('%.0f%%', 100 * value) END) FROM bar
UNION ALL SELECT '</svg>';
