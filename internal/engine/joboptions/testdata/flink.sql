SET 'execution.checkpointing.interval' = '60s';
CREATE TABLE source (id INT) WITH ('connector' = 'kafka', 'scan.startup.mode' = 'earliest-offset');
CREATE TABLE trips (
  id INT PRIMARY KEY NOT ENFORCED,
  `day` STRING
) PARTITIONED BY (`day`)
WITH (
  'connector' = 'hudi',
  'path' = 's3://lake/trips',
  'clean.retain_commits' = '500', -- it's for the auditors
  'write.task' = '4'
);
INSERT INTO trips /*+ OPTIONS('write.tasks'='2') */ SELECT * FROM source;
