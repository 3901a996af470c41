package settings

import (
	"slices"
	"strings"
)

// pluginOnly are settings that only the plugin reads. A file that serves both may hold them.
var pluginOnly = []string{"enable", "trigger", "min.interval", "max.memory", "local.dir", "binary", "callback.class"}

// Stdin is the name of the standard input, where a file is asked for.
const Stdin = "-"

// Route checks one entry of a properties file, and puts it among the settings, in the writer's config, or in neither.
func Route(key, value string, own, writer map[string]string) error {
	key, value = NormalKey(key), strings.TrimSpace(value)
	name, ours := strings.CutPrefix(strings.ToLower(key), Prefix)
	switch {
	case ours && slices.Contains(pluginOnly, name):
	case ours:
		if err := (&Settings{Thresholds: map[string]string{}}).set(name, value); err != nil {
			return err
		}
		own[name] = value
	case strings.HasPrefix(key, "hoodie.") || strings.HasPrefix(key, "spark."):
		writer[key] = value
	}
	return nil
}

// NormalKey lowers the case of a key that does not even start in lower case. Others keep theirs, as a few of Spark's
// and Hudi's own have capitals.
func NormalKey(key string) string {
	key = strings.TrimSpace(key)
	if first, _, _ := strings.Cut(key, "."); first != strings.ToLower(first) {
		key = strings.ToLower(key)
	}
	if strings.HasPrefix(key, "spark.hoodie.") {
		return strings.TrimPrefix(key, "spark.")
	}
	return key
}
