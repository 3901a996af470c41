-- The table's options.
set hoodie.cleaner.commits.retained=500; SET hoodie.index.type = 'BLOOM'; -- quotes stay
CREATE TABLE IF NOT EXISTS db.trips (id INT, ts BIGINT, region STRING) USING hudi
PARTITIONED BY (region)
TBLPROPERTIES (
  type = 'mor',
  primaryKey = 'id',
  hoodie.compact.inline = true,
  'hoodie.keep.max.commits' '600'
) LOCATION 's3://lake/trips';
UPDATE db.trips t
SET t.ts = 1;
