package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/properties"
)

// pluginOnly are settings that only the plugin reads. A file that serves both may hold them.
var pluginOnly = []string{"enable", "trigger", "min.interval", "max.memory", "local.dir", "binary", "callback.class"}

// ReadProps reads a properties file into this program's settings, by name, and the writer's config: every other
// hoodie.* and spark.* key. A Hudi key may have "spark." in front, as it does in spark-defaults.conf.
// An error does not give the path if the flags, or else the file, ask for stand-ins.
func ReadProps(path string, stdin io.Reader, flags map[string]string) (own map[string]string, w facts.Writer, err error) {
	own, writer := map[string]string{}, map[string]string{}
	name := func() string {
		if hide, _ := ParseBool(strings.TrimSpace(cmp.Or(flags["anonymize"], own["anonymize"]))); hide {
			return "FILE"
		}
		return path
	}
	data, err := readInput(path, stdin)
	if err != nil {
		return nil, w, Errorf("cannot read --props %s: %w", name(), err)
	}
	file, err := properties.Parse(data)
	if err != nil {
		return nil, w, Errorf("cannot read --props %s: %w", name(), err)
	}
	var mistake error
	for _, entry := range file.Entries {
		if err := Route(entry.Key, entry.Value, own, writer); err != nil && mistake == nil {
			mistake = fmt.Errorf("line %d: %w", entry.Line, err)
		}
		if !strings.HasPrefix(NormalKey(entry.Key), Prefix) {
			w.Set = append(w.Set, facts.Entry{Key: entry.Key, Value: entry.Value, Line: entry.Line, From: facts.FromFile, Form: facts.FormProperties})
		}
	}
	if mistake != nil {
		return nil, w, Errorf("%s, %w", name(), mistake)
	}
	if len(file.Entries) > 0 && len(own)+len(writer) == 0 {
		return nil, w, Errorf("--props %s has no key that starts with hoodie. or spark.: it takes one key=value on each line", name())
	}
	w.Config = writer
	w.Whole = w.Known()
	return own, w, nil
}

// Stdin is the name of the standard input, where a file is asked for.
const Stdin = "-"

func readInput(path string, stdin io.Reader) ([]byte, error) {
	switch {
	case path != Stdin:
		return properties.ReadFile(path)
	case stdin == nil:
		return nil, errors.New("only report reads it from stdin")
	}
	return properties.ReadAll(stdin)
}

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
