package masking

import (
	"regexp"
	"strings"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/shape"
)

// masked stands where a value was.
const masked = "<masked>"

// A secret can sit under any name, so config values are allow-listed: a value is kept if its form shows it to be
// harmless, or if its key is one of those in config_keys.go and it has the form that the key calls for.
var (
	secretKey = regexp.MustCompile(`(?i)secret|pass(w|[._-]?(phrase|code))|pwd|token|credential|signature|jaas|private|authoriz|basic[._-]?auth|` +
		`(api|access|account|encryption|shared|sas|client|master|license|session|signing|hmac|ssl|sse)[._-]?key|` +
		`(^|[._-]|db|store)(pass|pw|pin|sas|auth)($|[._-])|(?-i:[a-z](Pass|Pw|Pin))($|[._-])`)
	// envKey matches the keys under which Spark and Flink take environment variables.
	envKey = regexp.MustCompile(`Env\.|^containerized\.\w+\.env\.`)
	// idKey matches the keys whose number is an account's or a person's, as a Glue catalog's id is.
	idKey     = regexp.MustCompile(`(?i:(^|[._-])id|user(name)?|account|(catalog|account|user|tenant|project|client)id)$|[a-z](Id|ID)$`)
	quantity  = regexp.MustCompile(`^(?i:true|false|-?\d{1,19}(\.\d{1,17})?(e-?\d{1,3})? ?([kmgtp]i?b?|b|ms|s|m|min|h|d)?)$`)
	className = regexp.MustCompile(`^([a-z][a-z0-9_]*\.){2,}[A-Z][A-Za-z0-9_$]*$`)
	plainText = regexp.MustCompile(`^[\w.,:/\[\]*' +-]{0,100}$`)
)

// publicPackages hold classes that say nothing of their user.
var publicPackages = []string{"org.apache.", "com.amazonaws.", "software.amazon.", "com.amazon.", "com.google.", "io.confluent.", "io.delta.", "java."}

func (m *masker) config(values map[string]string) map[string]string {
	kept := make(map[string]string, len(values))
	for key, value := range values {
		if value == "" && !ownNamespace.MatchString(key) && !flinkKey.MatchString(key) {
			kept[strayKey(key)] = ""
		} else {
			kept[m.configKey(key)] = m.configValue(key, value)
		}
	}
	return kept
}

// namedKeys match the keys that have a name inside them, which is their second group.
var namedKeys = []*regexp.Regexp{
	regexp.MustCompile(`^(.*fs\.s3a\.bucket\.)(.+?)(\.(?:access|secret|session|endpoint|aws|assumed|path|committer|encryption|server|connection).*|\.[^.]+)$`),
	regexp.MustCompile(`^(.*fs\.azure\.(?:account\.(?:key|auth\.type|oauth2?\.[a-z]+\.[a-z]+)|sas)\.)(.+)()$`),
	regexp.MustCompile(`^(.*fs\.azure\..*\.)([^.]+)(\.(?:dfs|blob)\.core\..+)$`),
	regexp.MustCompile(`^(.*dfs\.(?:ha\.namenodes|client\.failover\.proxy\.provider|namenode\.[a-z]+-address)\.)(.+)()$`),
	regexp.MustCompile(`^(spark\.sql\.catalog\.)([^.]+)(.*)$`),
	regexp.MustCompile(`^(hoodie\.(?:deltastreamer|streamer)\.ingestion\.)(.+)(\.configFile)$`),
}

var (
	ownNamespace = regexp.MustCompile(`^(hoodie|spark)\.`)
	plainKey     = regexp.MustCompile(`^([a-z][a-zA-Z_-]{0,30}|(?i:key_[a-z2-7]{12}))$`)
	dottedKey    = regexp.MustCompile(`^[\w-]+(\.[\w$<>*-]+)+$`)
)

// strayKey masks what a properties file makes of a line that is no setting, such as the second line of a password.
func strayKey(key string) string { return shape.Of(key[:min(len(key), 40)]) }

func (m *masker) configKey(key string) string {
	if !dottedKey.MatchString(key) && !plainKey.MatchString(key) {
		return strayKey(key)
	}
	for _, pattern := range namedKeys {
		if parts := pattern.FindStringSubmatch(key); parts != nil && parts[2] != "spark_catalog" {
			return parts[1] + m.name(parts[2]) + parts[3]
		}
	}
	if !ownNamespace.MatchString(key) && !flinkKey.MatchString(key) {
		return m.standIn("key", key)
	}
	return key
}

func (m *masker) configValue(key, value string) string {
	value = strings.TrimSpace(value)
	if option, ok := strings.CutPrefix(key, "spark.hoodie."); ok {
		key = "hoodie." + option
	}
	rule, known := knownKeys[key]
	switch {
	case value == "":
		return ""
	case known:
		return rule(m, value)
	case secretKey.MatchString(key), strings.HasSuffix(key, ".key"), envKey.MatchString(key), hudi.Digits(value) && idKey.MatchString(key):
		return masked
	case quantity.MatchString(value):
		return value
	}
	return m.classes(value)
}

// classes keeps a list of class names, and masks anything else.
func (m *masker) classes(value string) string {
	names := strings.Split(value, ",")
	for i, name := range names {
		if name = strings.TrimSpace(name); !className.MatchString(name) {
			return masked
		}
		names[i] = m.class(name)
	}
	return strings.Join(names, ",")
}

func (m *masker) class(name string) string {
	for _, prefix := range publicPackages {
		if strings.HasPrefix(name, prefix) {
			return name
		}
	}
	if m.names == nil {
		return name
	}
	return "user.code.C" + m.standIn("class", name)[1:]
}

// word keeps a short value from a fixed vocabulary, such as an index type or a date format.
func (m *masker) word(value string) string {
	switch {
	case className.MatchString(value):
		return m.class(value)
	case plainText.MatchString(value) && !strings.Contains(value, "//"):
		return value
	}
	return masked
}

// columns masks a list of columns, each of which may have a ":TYPE" after it.
func (m *masker) columns(value string) string {
	return mapParts(value, ",", func(field string) string {
		name, kind, typed := strings.Cut(strings.TrimSpace(field), ":")
		if typed {
			return m.column(name) + ":" + m.word(kind)
		}
		return m.column(name)
	})
}

// mapList is mapParts for a list with commas, which may have spaces beside them.
func mapList(value string, change func(string) string) string {
	return mapParts(value, ",", func(item string) string { return change(strings.TrimSpace(item)) })
}

func (m *masker) indexes(value string) string { return mapList(value, m.index) }

// locations masks one URL, whose hosts may be a list, or a list of URLs.
func (m *masker) locations(value string) string {
	if !strings.Contains(value, "://") {
		return m.places(value)
	}
	return mapList(withoutCredentials(value), m.location)
}

func (m *masker) partitions(value string) string { return mapList(value, m.partition) }

// checksum is of the database's and the table's names, so a guess at those could be tested against it.
func (m *masker) checksum(value string) string {
	if !m.hidden && quantity.MatchString(value) {
		return value
	}
	return masked
}

// ownFolder keeps the name of a folder under .hoodie as the paths below it spell it.
func (m *masker) ownFolder(value string) string {
	return strings.TrimPrefix(m.folder(".hoodie/"+value), ".hoodie/")
}
