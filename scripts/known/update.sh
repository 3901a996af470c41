#!/usr/bin/env bash
# Generates the table of options (internal/hudi/options) and that of the libraries' fixed text (internal/privacy/known).
#
#   scripts/known/update.sh HUDI_SOURCE [RELEASE...]
#
# It reads the Hudi releases that the tables already have, and any that are named. HUDI_SOURCE is a checkout of Hudi, for
# the modules that are not in its Spark bundle: Flink, Hudi Streamer, Kafka Connect and the clouds.
set -euo pipefail

[[ -f ${1:-}/hudi-flink-datasource/pom.xml ]] || { echo "usage: $0 HUDI_SOURCE [RELEASE...]" >&2 && exit 2; }
source=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."
mapfile -t releases < <({ sed -n 's/^# releases //p' internal/hudi/options/hudi.tsv && echo "${@:2}"; } | xargs -n1 | sort -uV)
tools=$(scripts/tools.sh python flink s3a clients "${releases[@]/#/hudi@}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export SPARK_LOCAL_IP=127.0.0.1
spark="$tools/spark/jars/*"
bundle() { echo "$tools/hudi/hudi-spark3.5-bundle_2.12-$1.jar"; }

# facts CLASSPATH PROGRAM ARGUMENT...
facts() { java -Dfile.encoding=UTF-8 -Duser.timezone=UTC --add-opens=java.base/sun.nio.ch=ALL-UNNAMED -cp "$work:$1" "${@:2}"; }

javac -d "$work" scripts/known/*.java
for release in "${releases[@]}"; do
	facts "$(bundle "$release"):$spark" JarOptions hudi "$(bundle "$release")" >"$work/hudi-$release.tsv"
done
facts "$spark" JarOptions spark "$tools"/spark/jars/spark-{core,catalyst,sql,sql-api,hive,yarn,kubernetes,streaming}_*.jar \
	>"$work/spark.tsv"
facts "$spark" JarOptions hadoop >"$work/hadoop.tsv"
facts "$tools/flink/lib/*" JarOptions flink "$tools"/flink/lib/flink-{dist,table-api}*.jar >"$work/flink.tsv"
facts "$(bundle "${releases[-1]}"):$spark" SourceFacts \
	"$source"/hudi-{flink-datasource,client/hudi-flink-client,utilities,aws,gcp,kafka-connect,sync,cli} >"$work/source.tsv"
"$tools/python/bin/python" -c 'import builtins
for name, value in vars(builtins).items():
    if isinstance(value, type) and issubclass(value, BaseException):
        print("class", name, sep="\t")' >"$work/python.tsv"
java -XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions -XX:+PrintFlagsFinal -version 2>/dev/null |
	awk '$3 == "=" { print "flag\t" $2 }' >"$work/jvm.tsv"

go run ./scripts/known -facts "$work" -tools "$tools" -releases "${releases[*]}" \
	-source-release "$(sed -n 's|^  <version>\(.*\)</version>|\1|p' "$source/pom.xml" | head -1)" \
	-jdk "$(dirname "$(readlink -f "$(command -v javac)")")/.."
