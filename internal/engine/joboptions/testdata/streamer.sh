#!/bin/bash
set -e
TABLE=trips
spark-submit --master yarn \
  --packages org.apache.hudi:hudi-spark3.5-bundle_2.12:0.15.0 \
  --conf "spark.driver.extraJavaOptions=-Da=b -Dc=d" \
  --class org.apache.hudi.utilities.streamer.HoodieStreamer utilities.jar \
  --table-type MERGE_ON_READ --op UPSERT --continuous \
  --source-ordering-field ts \
  --target-base-path s3://lake/trips --target-table "$TABLE" \
  --hoodie-conf 'hoodie.cleaner.commits.retained=500' \
  --hoodie-conf=hoodie.index.type=BLOOM 2>&1 | tee log
