// Package joboptions reads a job's options as people have them, and says what the user set. It runs nothing, and what it
// cannot read with certainty is unknown.
package joboptions

import (
	"maps"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
)

// FromMap returns the writer that has these options and no others.
func FromMap(config map[string]string, from facts.Origin) facts.Writer {
	w := facts.Writer{Config: config}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		e := facts.Entry{Key: key, Value: config[key], From: from}
		if strings.HasPrefix(e.Value, "*********") { // Spark's mark for a redacted value
			e.Value, e.Unknown = "", true
		}
		w.Set = append(w.Set, e)
	}
	w.Whole = w.Known()
	return w
}

// FromUser is FromMap for the options of a job file or of the Go API, whose values may have quotes or a comment.
func FromUser(config map[string]string) facts.Writer {
	w := FromMap(maps.Clone(config), facts.FromFile)
	for key, value := range config {
		w.Config[key] = meant(key, value)
	}
	return w
}

// FromEngine returns what an application that writes the table shows of the write's options. Of Spark's own settings,
// only those for Hudi are the write's.
func FromEngine(e *facts.Engine) facts.Writer {
	w := FromMap(e.WriterOptions, facts.FromEngine)
	w.HudiVersion, w.Partial, w.Whole = e.HudiVersion, e.WriterOptionsCut, w.Whole && !e.WriterOptionsCut
	switch {
	case e.Flink != nil:
		w.Engine = facts.FlinkEngine
	case e.Kind == facts.EngineSpark:
		w.Engine = facts.SomeSpark
	}
	session := slices.DeleteFunc(FromMap(e.Config, facts.FromEngine).Set, func(entry facts.Entry) bool {
		return !strings.HasPrefix(entry.Key, "spark.hoodie.")
	})
	for i := range session {
		session[i].Form, session[i].Group = facts.FormSparkConf, 1
	}
	w.Set = append(session, w.Set...)
	return w
}
