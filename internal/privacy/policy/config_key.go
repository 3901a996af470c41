package policy

import (
	"regexp"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/known"
	"hudidoctor/internal/privacy/shape"
)

// namedKeys match the keys that have a name inside them, which is their second group.
var namedKeys = []*regexp.Regexp{
	regexp.MustCompile(`^(fs\.s3a?\.bucket\.)(.+?)` +
		`(\.(?:access|secret|session|endpoint|aws|assumed|path|committer|encryption|server|connection).*|\.[^.]+)$`),
	regexp.MustCompile(`^(fs\.azure\.(?:account\.(?:key|auth\.type)|sas)\.)(.+)()$`),
	regexp.MustCompile(`^(dfs\.(?:ha\.namenodes|client\.failover\.proxy\.provider|namenode\.(?:rpc|https?)-address)\.)(.+)()$`),
	regexp.MustCompile(`^(hadoop\.proxyuser\.)(.+)(\.[^.]+)$`),
	regexp.MustCompile(`^(hoodie\.(?:deltastreamer|streamer)\.ingestion\.)(.+)(\.configFile)$`),
	regexp.MustCompile(`^(spark\.sql\.catalog\.)([^.]+)(.*)$`),
	regexp.MustCompile(`^(spark\.kubernetes\.(?:(?:driver|executor|node)\.){1,2}` +
		`(?:label|annotation|secrets|secretKeyRef|selector)\.)(.+)()$`),
	regexp.MustCompile(`^(spark\.kubernetes\.(?:driver|executor)\.volumes\.(?:hostPath|emptyDir|nfs|persistentVolumeClaim)\.)([^.]+)(.*)$`),
	regexp.MustCompile(`^(spark\.(?:executorEnv|yarn\.appMasterEnv|kubernetes\.driverEnv)\.)(.+)()$`),
}

var (
	ownNamespace = regexp.MustCompile(`^(hoodie|spark)\.`)
	// flinkKey matches the keys of Flink and of Hudi's Flink sink. A job's own parameters come in the same list.
	flinkKey = regexp.MustCompile(`^(execution|jobmanager|taskmanager|state|restart-strategy|parallelism|pipeline|table|rest|web|blob|` +
		`cluster|classloader|heartbeat|high-availability|slotmanager|resourcemanager|akka|pekko|env\.java|yarn\.application|` +
		`write|compaction|clustering|clean|archive|index)(\.[a-z][a-zA-Z-]*(_[a-z]+)*)*$`)
	plainKey  = regexp.MustCompile(`^([a-z][a-zA-Z_-]{0,30}|(?i:key_[a-z2-7]{12}))$`)
	dottedKey = regexp.MustCompile(`^[\w-]+(\.[\w$<>*-]+)+$`)
)

// strayKey masks what a properties file makes of a line that is not a setting, such as the second line of a password.
func strayKey(key string) string { return shape.Of(key[:min(len(key), 40)]) }

// cutSparkPrefix splits off the prefix under which Spark takes a key for Hudi or Hadoop.
func cutSparkPrefix(key string) (prefix, inner string) {
	for _, prefix := range []string{"spark.hadoop.", "spark.sql.hive.hadoop."} {
		if inner, ok := strings.CutPrefix(key, prefix); ok && !known.Key.Has(key) {
			return prefix, inner
		}
	}
	if strings.HasPrefix(key, "spark.hoodie.") {
		return "spark.", key[len("spark."):]
	}
	return "", key
}

// declarations returns what Hudi, or else an engine, declares under a key.
func declarations(key string) []options.Option {
	if !known.Key.Has(key) {
		return nil
	}
	if found := options.Hudi.Find(key); found != nil {
		return found
	}
	return options.Engines.Find(key)
}

// configKey posts a key that a library knows. Of any other it keeps the start that a known key has too.
func (m *masker) configKey(key string) string {
	if facts.StreamerFlags[key] != "" {
		return key
	}
	if !dottedKey.MatchString(key) && !plainKey.MatchString(key) {
		return strayKey(key)
	}
	prefix, key := cutSparkPrefix(key)
	if m.names == nil || known.Key.Has(key) || knownKeys[key] != nil {
		return prefix + key
	}
	if bucket, option := cutBucket(key); bucket != "" {
		return prefix + bucketKeys + m.name(bucket) + option[len("fs.s3a"):]
	}
	for _, pattern := range namedKeys {
		if parts := pattern.FindStringSubmatch(key); parts != nil {
			return prefix + parts[1] + m.nameInKey(parts[2]) + m.keyTail(parts[3])
		}
	}
	if prefix != "" || ownNamespace.MatchString(key) || flinkKey.MatchString(key) {
		for end := strings.LastIndexByte(key, '.'); end > 0; end = strings.LastIndexByte(key[:end], '.') {
			if known.KeyHead.Has(key[:end]) {
				return prefix + key[:end+1] + m.standIn("key", key[end+1:])
			}
		}
	}
	return prefix + m.standIn("key", key)
}

const bucketKeys = "fs.s3a.bucket."

// cutBucket splits a key for one bucket, whose name may have dots, into that name and the option of S3A's that it sets.
// Any other key comes back whole.
func cutBucket(key string) (bucket, option string) {
	if rest, ok := strings.CutPrefix(key, bucketKeys); ok {
		for i := 1; i < len(rest); i++ {
			if rest[i] == '.' && known.Key.Has("fs.s3a"+rest[i:]) {
				return rest[:i], "fs.s3a" + rest[i:]
			}
		}
	}
	return "", key
}

func (m *masker) nameInKey(name string) string {
	if name == "spark_catalog" {
		return name
	}
	return m.name(name)
}

// keyTail masks what follows the name in a key: nothing, or a dot and more.
func (m *masker) keyTail(tail string) string {
	if tail == "" || tail == ".configFile" || known.KeyTail.Has(tail[1:]) {
		return tail
	}
	return "." + m.standIn("key", tail[1:])
}
