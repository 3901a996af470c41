package spark

import (
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/engine/classpath"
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
	env := environment{config: map[string]string{}}
	eachPair(hadoop, func(key, value gjson.Result) {
		if slices.Contains(hadoopKeys, key.Str) {
			env.config["spark.hadoop."+key.Str] = own(value)
		}
	})
	eachPair(spark, func(key, value gjson.Result) { env.config[own(key)] = own(value) })
	var paths []string
	eachPair(classPath, func(entry, _ gjson.Result) { paths = append(paths, entry.Str) })
	// On YARN the class path shows only the staging folder's wildcard.
	for _, key := range []string{
		"spark.jars", "spark.yarn.dist.jars", "spark.yarn.secondary.jars", "spark.driver.extraClassPath", "spark.executor.extraClassPath",
	} {
		paths = append(paths, env.config[key])
	}
	for _, m := range hudiPackage.FindAllStringSubmatch(env.config["spark.jars.packages"], -1) {
		paths = append(paths, m[1]+"-"+m[2]+".jar")
	}
	env.jars = classpath.HudiJars(paths)
	return env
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

var hudiPackage = regexp.MustCompile(`org\.apache\.hudi:([\w.-]+):([\w.-]+)`)
