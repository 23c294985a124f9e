-- The statistics of a comparison, for spreadsheets.

SELECT 'name,region,base,new,percent,limit_percent,floor,regressed';
SELECT csv(name, region, base, new, percent, limit_percent, floor, regressed) FROM changes;
