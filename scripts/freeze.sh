#!/usr/bin/env bash
# Stores a report, a bundle and a history of this version in internal/compat, where every later build must open them.
# Run it once for each release. It needs unzip and a writable /data/lake, so that no other path is recorded.
set -euo pipefail
cd "$(dirname "$0")/.."

make --silent build
doctor=$PWD/dist/hudi-doctor
version=$("$doctor" --version | awk '{print $NF}')
frozen=$PWD/internal/compat/testdata/$version
mkdir "$frozen"
mkdir -p /data/lake
mkdir /data/lake/frozen
trap 'rm -rf /data/lake/frozen' EXIT
unzip -q internal/demo/table.zip -d /data/lake/frozen/shipments
unzip -q testdata/tables/duplicate_keys_v6.zip -d /data/lake/frozen/members
cp testdata/spark/lz4.zip /data/lake/frozen/events.zip
cd /data/lake/frozen
export XDG_STATE_HOME=$PWD/state HUDI_DOCTOR_CACHE=off

"$doctor" report shipments --out out --keep-names --sample-keys --validate-metadata --commits 2 --as-of 2026-09-30T01:48:00Z --event-log events.zip >/dev/null
cp out/*.json "$frozen/report.json"
cp out/*.zip "$frozen/bundle.zip"

mkdir jobs
echo "job.history.store.url=$PWD/history.db" >jobs/root.properties
printf 'job.name=nightly\njob.runonce=true\naudit.tables=%s,%s\n' "$PWD/shipments" "$PWD/members" >jobs/nightly.job
"$doctor" serve --jobs jobs --listen 127.0.0.1:0 2>/dev/null &
until "$doctor" history --jobs jobs 2>/dev/null | grep -q -i committed; do sleep 1; done
kill $! && wait $!
gzip -9n <history.db >"$frozen/history.db.gz"
"$doctor" history --jobs jobs --job-id "$("$doctor" history --jobs jobs | grep -o 'job_nightly_[0-9]*')" --format json >"$frozen/history.json"
