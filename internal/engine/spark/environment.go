package spark

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/facts"
)

type environment struct {
	config map[string]string
	jars   []facts.HudiJar
}

// hadoopKeys are the few of Hadoop's thousand settings that bear on throttling.
var hadoopKeys = []string{
	"fs.s3a.connection.maximum", "fs.s3a.threads.max", "fs.s3a.attempts.maximum", "fs.s3a.retry.throttle.limit",
	"fs.s3.maxConnections", "fs.s3.maxRetries",
}

func readEnvironment(spark, hadoop, classPath gjson.Result) environment {
	env := environment{config: map[string]string{}, jars: []facts.HudiJar{}}
	eachPair(hadoop, func(key, value gjson.Result) {
		if slices.Contains(hadoopKeys, key.Str) {
			env.config["spark.hadoop."+key.Str] = own(value)
		}
	})
	eachPair(spark, func(key, value gjson.Result) { env.config[own(key)] = own(value) })
	eachPair(classPath, func(entry, _ gjson.Result) { env.addJars(entry.Str) })
	// On YARN the class path shows only the staging folder's wildcard.
	for _, key := range []string{
		"spark.jars", "spark.yarn.dist.jars", "spark.yarn.secondary.jars", "spark.driver.extraClassPath", "spark.executor.extraClassPath",
	} {
		env.addJars(env.config[key])
	}
	for _, m := range hudiPackage.FindAllStringSubmatch(env.config["spark.jars.packages"], -1) {
		env.addJars(m[1] + "-" + m[2] + ".jar")
	}
	env.jars = sortedJars(env.jars)
	return env
}

func sortedJars(jars []facts.HudiJar) []facts.HudiJar {
	slices.SortFunc(jars, func(a, b facts.HudiJar) int {
		return cmp.Or(cmp.Compare(a.Artifact, b.Artifact), cmp.Compare(a.Version, b.Version))
	})
	return slices.Compact(jars)
}

// eachPair reads an event log's object or the REST API's array of [key, value].
func eachPair(pairs gjson.Result, visit func(key, value gjson.Result)) {
	isList := pairs.IsArray()
	pairs.ForEach(func(key, value gjson.Result) bool {
		if isList {
			key, value = value.Get("0"), value.Get("1")
		}
		visit(key, value)
		return true
	})
}

var (
	// hudiJar matches Hudi's own artifacts only, since a job's "hudi-loader-2.1.0.jar" says nothing about Hudi.
	// Ivy puts the group in front, and vendors add to the version.
	hudiJar = regexp.MustCompile(`(?:^|[/\\,:;]|org\.apache\.hudi_)(hudi-(?:` +
		`spark[\d.x]*(?:-(?:bundle|client|common))?|flink[\d.x]*(?:-(?:bundle|client))?|utilities(?:-slim)?(?:-bundle)?|` +
		`(?:aws|gcp|azure|cli|hadoop-mr|hive-sync|datahub-sync|timeline-server|kafka-connect|presto|trino)(?:-bundle)?|` +
		`(?:client-|hadoop-|sync-)?common|java-client|io|timeline-service` +
		`)(?:_2\.1\d)?)(?:-(\d{1,2}\.\d{1,2}\.\d{1,2})(?:[-.+][\w.+-]*)?)?\.jar`)
	hudiPackage = regexp.MustCompile(`org\.apache\.hudi:([\w.-]+):([\w.-]+)`)
)

func (env *environment) addJars(paths string) {
	if !strings.Contains(paths, "hudi-") {
		return
	}
	for _, m := range hudiJar.FindAllStringSubmatch(paths, -1) {
		env.jars = append(env.jars, facts.HudiJar{Artifact: strings.Clone(m[1]), Version: strings.Clone(m[2])})
	}
}

func hudiVersion(jars []facts.HudiJar) string {
	version := ""
	for _, jar := range jars {
		if version != "" && jar.Version != "" && jar.Version != version {
			return ""
		}
		version = cmp.Or(version, jar.Version)
	}
	return version
}
