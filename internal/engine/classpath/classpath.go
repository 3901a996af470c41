// Package classpath finds Hudi's jars, and so its version, among the paths that an engine or a log shows.
package classpath

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
)

// hudiJar matches Hudi's own artifacts only, since a job's "hudi-loader-2.1.0.jar" says nothing about Hudi.
// Ivy puts the group in front, and vendors add to the version.
var hudiJar = regexp.MustCompile(`(?:^|[/\\,:;]|org\.apache\.hudi_)(hudi-(?:` +
	`spark[\d.x]*(?:-(?:bundle|client|common))?|flink[\d.x]*(?:-(?:bundle|client))?|utilities(?:-slim)?(?:-bundle)?|` +
	`(?:aws|gcp|azure|cli|hadoop-mr|hive-sync|datahub-sync|timeline-server|kafka-connect|presto|trino)(?:-bundle)?|` +
	`(?:client-|hadoop-|sync-)?common|java-client|io|timeline-service` +
	`)(?:_2\.1\d)?)(?:-(\d{1,2}\.\d{1,2}\.\d{1,2})(?:[-.+][\w.+-]*)?)?\.jar`)

// HudiJars returns Hudi's own artifacts, sorted and each once. An item of paths may be a whole class path.
func HudiJars(paths []string) []facts.HudiJar {
	jars := []facts.HudiJar{}
	for _, path := range paths {
		if !strings.Contains(path, "hudi-") {
			continue
		}
		for _, m := range hudiJar.FindAllStringSubmatch(path, -1) {
			jars = append(jars, facts.HudiJar{Artifact: strings.Clone(m[1]), Version: strings.Clone(m[2])})
		}
	}
	slices.SortFunc(jars, func(a, b facts.HudiJar) int {
		return cmp.Or(cmp.Compare(a.Artifact, b.Artifact), cmp.Compare(a.Version, b.Version))
	})
	return slices.Compact(jars)
}

// HudiVersion is empty when no jar names one, or when the jars disagree.
func HudiVersion(jars []facts.HudiJar) string {
	version := ""
	for _, jar := range jars {
		if version != "" && jar.Version != "" && jar.Version != version {
			return ""
		}
		version = cmp.Or(version, jar.Version)
	}
	return version
}
