#!/usr/bin/env bash
# Records which expressions real Quartz refuses, and when it fires the others, for the unit tests of internal/service/cron.
set -euo pipefail
cd "$(dirname "$0")/../.."
java -cp "$(scripts/tools.sh quartz)/quartz/*" scripts/quartz/Record.java >internal/service/cron/testdata/quartz.tsv
