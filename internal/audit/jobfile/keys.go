package jobfile

import (
	"slices"
	"strings"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/settings"
)

// The keys that callers look up in Values.
const (
	KeyDescription      = "job.description"
	KeyTables           = "audit.tables"
	KeyRoots            = "audit.roots"
	KeyExclude          = "audit.exclude"
	KeyMutes            = "audit.mutes"
	KeyWebhook          = "notify.webhook.url"
	KeyHistoryURL       = "job.history.store.url"
	KeyHistoryUser      = "job.history.store.user"
	KeyHistoryPassword  = "job.history.store.password"
	KeyHistoryRetention = "job.history.retention.days"
)

const (
	keyName     = "job.name"
	keyGroup    = "job.group"
	keyDisabled = "job.disabled"
	keySave     = "audit.save"
	keyKeyFile  = "encrypt.key.loc"
	keyStrong   = "encrypt.use.strong.encryptor"
	keyKeyCount = "num.encrypt.keys"
)

var (
	listKeys   = []string{KeyTables, KeyRoots, KeyExclude, "trigger.datasets"}
	switchKeys = []string{keyDisabled, keySave, keyStrong, "job.runonce", "trigger.callback"}
	rootKeys   = []string{
		KeyHistoryURL, KeyHistoryUser, KeyHistoryPassword, KeyHistoryRetention,
		"trigger.stomp.url", "trigger.stomp.user", "trigger.stomp.password", "trigger.stomp.client.id", "trigger.stomp.topic",
	}
	// safeKeys hold no secret, and no name of a table or a place.
	safeKeys = append([]string{
		keyName, keyGroup, "job.schedule", "job.timezone", "trigger.mode", "trigger.interval", "trigger.partition.format",
		"trigger.partition.length", "trigger.min.interval",
	}, switchKeys...)
	// gobblinKeys mean nothing here, but a folder that began as Gobblin's has them.
	gobblinKeys = []string{
		"job.class", "job.type", "job.lock.enabled", "job.lock.dir", "job.commit.policy", "job.max.failures", "job.jars", "job.template",
		"job.history.store.enabled", "job.history.store.jdbc.driver", "job.execinfo.server.enabled", "encrypt.key.fs.uri",
	}
	knownKeys = slices.Concat(listKeys, rootKeys, safeKeys, gobblinKeys,
		[]string{KeyDescription, KeyMutes, KeyWebhook, keyKeyFile, keyKeyCount})

	namespaces = []string{"job", "audit", "trigger", "notify", "encrypt"}
)

// Keys returns every key that a job file may have, besides those of reports and writers.
func Keys() []string { return slices.Clone(knownKeys) }

func isRootKey(key string) bool { return slices.Contains(rootKeys, key) }

// normalKey makes two spellings of one key equal.
func normalKey(key string) string {
	key = settings.NormalKey(key)
	if lower := strings.ToLower(key); slices.Contains(knownKeys, lower) || strings.HasPrefix(lower, settings.Prefix) {
		return lower
	}
	return key
}

// withPrefix returns the key that was surely meant by one that lacks its prefix. Words such as "output" may be variables.
func withPrefix(key string) string {
	key = strings.ToLower(key)
	isSetting := slices.ContainsFunc(settings.Definitions, func(d settings.Definition) bool { return d.Name == key })
	switch {
	case isSetting && (strings.Contains(key, ".") || key == "anonymize"):
		return settings.Prefix + key
	case key == "schedule", key == "disabled", key == "runonce":
		return "job." + key
	}
	return ""
}

// checkKey refuses a key that was meant as one of ours and is none. Any other is a variable, or someone else's.
func checkKey(v Value, referred map[string]bool) error {
	first, rest, dotted := strings.Cut(v.Key, ".")
	switch {
	case isRootKey(v.Key) && !v.inRoot:
		return v.errorf("it holds for all jobs, so it belongs in the .properties file of the top folder")
	case slices.Contains(knownKeys, v.Key), referred[strings.ToLower(v.Key)]:
		return nil
	case v.Key == "include":
		return v.errorf("files cannot include others: put shared keys in a .properties file beside or above this one")
	case !dotted && !slices.Contains(namespaces, first) && v.Text == "":
		v.Key = "<masked>" // it may be the rest of a password
		return v.errorf("it is not key=value: to continue the line above, end that line with a backslash")
	case slices.Contains(namespaces, first):
		return v.errorf("there is no such key%s", human.DidYouMean(v.Key, knownKeys))
	}
	if meant := withPrefix(v.Key); meant != "" {
		return v.errorf("it has no effect (did you mean %s?)", meant)
	}
	for _, namespace := range namespaces {
		if meant := namespace + "." + rest; slices.Contains(knownKeys, meant) && human.DidYouMean(first, []string{namespace}) != "" {
			return v.errorf("there is no such key (did you mean %s?)", meant)
		}
	}
	if meant := strings.NewReplacer("_", ".", "-", ".").Replace(v.Key); slices.Contains(knownKeys, meant) {
		return v.errorf("there is no such key (did you mean %s?)", meant)
	}
	return nil
}
