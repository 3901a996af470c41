#!/usr/bin/env bash
# Packs a static binary for each platform into FOLDER, and writes checksums.txt for all of the release that is there.
#
#   scripts/dist.sh FOLDER OS/ARCH...
set -euo pipefail

mkdir -p "$1"
out=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."
version=$(sed -n 's/.*Number = "\(.*\)"/\1/p' internal/process/version/version.go)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# The licences of the modules inside a binary must travel with it.
licences() {
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/hudi-doctor | sort -u |
		while read -r module folder; do
			printf '\n==== %s\n\n' "$module"
			find "$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) -exec cat {} +
		done
}

for platform in "$@"; do
	export CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/}
	name=hudi-doctor_${version}_${GOOS}_$GOARCH
	mkdir "$stage/$name"
	go build -trimpath -ldflags '-s -w' -o "$stage/$name/" ./cmd/hudi-doctor
	cp -R LICENSE README.md docs "$stage/$name/"
	licences >"$stage/$name/THIRD-PARTY-LICENSES"
	if [[ $GOOS == windows ]]; then
		jar --create --no-manifest --file "$out/$name.zip" -C "$stage/$name" .
	else
		(cd "$stage/$name" && tar --owner=0 --group=0 -czf "$out/$name.tar.gz" -- *)
	fi
done

cd "$out"
shopt -s nullglob
sha256sum hudi-doctor_"$version"_* hudi-doctor-plugin*.jar >checksums.txt
