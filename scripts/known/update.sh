#!/usr/bin/env bash
# Generates the tables of options (internal/hudi/options) and that of the libraries' fixed text (internal/privacy/known).
#
#   scripts/known/update.sh [--options] HUDI_REPOSITORY
#
# It reads the releases in releases.txt. HUDI_REPOSITORY is a clone of Hudi's Git repository that has the commits named there.
# With --options, which is much quicker, the fixed text only gains the keys and classes of the tables of options.
set -euo pipefail

only_options=false
[[ ${1:-} != --options ]] || { only_options=true && shift; }
[[ $# == 1 && -d $1 ]] || { echo "usage: $0 [--options] HUDI_REPOSITORY" >&2 && exit 2; }
repository=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."
mapfile -t releases < <(grep -v '^#' scripts/known/releases.txt)
mapfile -t jars < <(awk '$2 == "jar" { print $1 }' scripts/known/releases.txt)
tools=$(scripts/tools.sh python flink s3a clients "${jars[@]/#/hudi@}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

export SPARK_LOCAL_IP=127.0.0.1
spark="$tools/spark/jars/*"
bundle() { echo "$tools/hudi/hudi-spark3.5-bundle_2.12-$1.jar"; }
unbundled=(hudi-{flink-datasource,client/hudi-flink-client,utilities,aws,gcp,kafka-connect,sync,cli})

# facts CLASSPATH PROGRAM ARGUMENT...
facts() {
	java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dfile.encoding=UTF-8 -Duser.timezone=UTC \
		--add-opens=java.base/sun.nio.ch=ALL-UNNAMED -cp "$work:$1" "${@:2}"
}

javac -d "$work" scripts/known/*.java
for line in "${releases[@]}"; do
	read -r release from commit <<<"$line"
	if [[ $from == jar ]]; then
		jar=$(bundle "$release") modules=("${unbundled[@]}")
		facts "$jar:$spark" JarOptions hudi "$jar" >"$work/hudi-$release.tsv"
	else
		jar=$(bundle "${jars[0]}") modules=("${unbundled[@]}" hudi-{common,client,hadoop-mr,spark-datasource,timeline-service})
	fi
	source=$work/source-$release
	mkdir "$source"
	for module in "${modules[@]}"; do
		mkdir -p "$source/$module"
		git -C "$repository" archive "$commit:$module" | tar -x -C "$source/$module" --wildcards '*src/main/*'
	done
	facts "$jar:$spark" SourceOptions "$source" >"$source.tsv"
done
facts "$spark" JarOptions spark "$tools"/spark/jars/spark-{core,catalyst,sql,sql-api,hive,yarn,kubernetes,streaming}_*.jar \
	>"$work/spark.tsv"
facts "$spark" JarOptions hadoop >"$work/hadoop.tsv"
facts "$tools/flink/lib/*" JarOptions flink "$tools"/flink/lib/flink-{dist,table-api}*.jar >"$work/flink.tsv"

if ! $only_options; then
	facts "$jar:$spark" SourceFacts "$source" >"$work/source.tsv" # of the newest release
	"$tools/python/bin/python" -c 'import builtins
for name, value in vars(builtins).items():
    if isinstance(value, type) and issubclass(value, BaseException):
        print("class", name, sep="\t")' >"$work/python.tsv"
	java -XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions -XX:+PrintFlagsFinal -version 2>/dev/null |
		awk '$3 == "=" { print "flag\t" $2 }' >"$work/jvm.tsv"
fi

go run ./scripts/known -facts "$work" -tools "$tools" -only-options="$only_options" \
	-jdk "$(dirname "$(readlink -f "$(command -v javac)")")/.."
