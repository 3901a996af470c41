// Package lint holds each option that the user set against Hudi's table of options: its key, its value, and its repeats.
package lint

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
)

// job is what is known of who reads the options.
type job struct {
	check.Table
	engine facts.JobEngine
	// view is of the release that was given, or else of the oldest that writes such a table, or else of the newest.
	view options.View
	// releases are those that the job may run, oldest first.
	releases []string
}

func newJob(t check.Table) job {
	j := job{Table: t, engine: t.Writer.Engine, view: t.Options()}
	if j.engine == facts.UnknownEngine && t.Flink() {
		j.engine = facts.FlinkEngine
	} else if j.engine == facts.UnknownEngine && len(t.Writes()) > 0 {
		j.engine = facts.SomeSpark
	}
	switch j.engine {
	case facts.UnknownEngine:
		j.view.Engine = options.AnyEngine
	case facts.SomeSpark:
		j.view.Engine = options.Streamer // which reads all that Spark does
	default:
	}
	oldest, _ := t.Release()
	j.releases = measure.Where(options.Releases(), func(release string) bool {
		if j.releaseGiven() {
			return release == j.view.Release
		}
		return t.JobOnly || options.Compare(release, options.In(oldest.String(), options.Spark).Release) >= 0 ||
			strings.HasPrefix(release, strings.TrimSuffix(oldest.String(), "x"))
	})
	return j
}

func (j job) releaseGiven() bool { return j.Writer.HudiVersion != "" }

// releaseKnown reports whether the view is more than a guess.
func (j job) releaseKnown() bool { return j.releaseGiven() || !j.JobOnly }

// newerThanTable reports whether the job runs a release that may have options which the table lacks.
func (j job) newerThanTable() bool {
	return j.releaseGiven() && options.Compare(j.Writer.HudiVersion, last(options.Releases())) > 0 && !j.exactJar()
}

// exactJar reports whether the table was read from a jar of the very release that the job runs.
func (j job) exactJar() bool {
	return options.HasJar(j.view.Release) && options.Compare(j.Writer.HudiVersion, j.view.Release) == 0
}

// hudi names the job's release in a sentence.
func (j job) hudi() safe.Text {
	switch {
	case j.releaseGiven():
		return "Hudi " + safe.Version(j.Writer.HudiVersion)
	case j.JobOnly:
		return "Hudi"
	}
	release, _ := j.Release()
	return "Hudi " + safe.Of(release)
}

// declarations returns the option under a key in each release that the job may run, with the likeliest first.
func (j job) declarations(key string) (all []options.Option) {
	newestFirst := slices.Clone(j.releases)
	slices.Reverse(newestFirst)
	for _, release := range append([]string{j.view.Release}, newestFirst...) {
		if o, ok := (options.View{Release: release, Engine: j.view.Engine}).Find(key); ok {
			all = append(all, o)
		}
	}
	return all
}

// option returns the likeliest of the declarations.
func (j job) option(key string) (options.Option, bool) {
	if all := j.declarations(key); len(all) > 0 {
		return all[0], true
	}
	return options.Option{Key: key}, false
}

// name is Entry.Name, in lower case but for the capitals that a few of Hudi's keys have.
func name(e facts.Entry) string {
	key := strings.TrimPrefix(strings.TrimSpace(e.Key), "spark.")
	if lower := strings.ToLower(key); lower != key && strings.HasPrefix(lower, "hoodie.") {
		if options.Hudi.Find(key) != nil {
			return key
		}
		return lower
	}
	return e.Name()
}

// isAlias reports whether the key is a flag of Hudi Streamer or a word such as primaryKey, whose values are its own.
func isAlias(e facts.Entry) bool { return !strings.Contains(e.Key, ".") }

// entries returns the entry that counts for each key, in order.
func (j job) entries() (counting []facts.Entry) {
	seen := map[string]bool{}
	for _, e := range slices.Backward(j.Writer.Set) {
		if !seen[e.Key] {
			counting, seen[e.Key] = append(counting, e), true
		}
	}
	slices.Reverse(counting)
	return counting
}

// given returns the entry by which the write gets an option, in any of its spellings. It leaves out the one at fault.
func (j job) given(o options.Option, faulty facts.Entry) (facts.Entry, bool) {
	for _, spelling := range o.Spellings() {
		for _, e := range slices.Backward(j.Writer.Set) {
			if e != faulty && name(e) == spelling && strings.TrimPrefix(e.Key, "spark.") == e.Key {
				return e, true
			}
		}
	}
	return facts.Entry{}, false
}

// tuning matches the options that change how fast a job runs or what it reports, and not what it leaves behind.
var tuning = text.Pattern(`(?i)parallelism|memory|buffer|timeout|retry|retries|wait_time|cach(e|ing)|tasks$|thread|\.embed\.|metrics|` +
	`filesystem\.view|\.bloom\.(index|filter)|index\.bloom\.(num|fpp)|batch|estimat|consistency\.check|markers|spill|executor|` +
	`storage\.level|compression\.ratio|(block|page)\.size|use_jdbc|assume.date|support_timestamp|rate\.limit|task\.max\.size`)

// matters reports whether an option shapes the data or a service.
func (j job) matters(key string) bool {
	isCompaction := strings.HasPrefix(strings.TrimPrefix(key, "hoodie."), "compact") && !strings.Contains(key, "payload")
	return !tuning().MatchString(key) && (!isCompaction || !j.copyOnWrite())
}

func (j job) copyOnWrite() bool {
	if !j.JobOnly && j.NeedProperties() == nil {
		return j.Config.Type() == "COPY_ON_WRITE"
	}
	e, set := j.Writer.Entry("hoodie.datasource.write.table.type", "table.type")
	return set && slices.Contains([]string{"COPY_ON_WRITE", "COW"}, strings.ToUpper(bare(e.Value)))
}

// keyText gives a key in a sentence.
func keyText(key string) safe.Text { return "`" + safe.Key(key) + "`" }

// settingText gives an option and its value in a sentence.
func settingText(key, value string) safe.Text {
	return "`" + safe.Key(key) + "=" + safe.Setting(key, value) + "`"
}

// written gives an entry's key in a sentence, with its line.
func written(e facts.Entry) safe.Text {
	return keyText(shown(e)) + place(e)
}

// shown returns an entry's key without what cannot be seen, or stands before a space.
func shown(e facts.Entry) string {
	words := strings.Fields(e.Key)
	if len(words) > 1 && strings.HasPrefix(last(words), "hoodie.") {
		return last(words)
	}
	return strings.Map(visible, e.Key)
}

func place(e facts.Entry) safe.Text {
	switch {
	case e.Line == 0:
		return ""
	case e.File != "":
		return safe.Sprintf(" (%s, line %d)", safe.Name(e.File), e.Line)
	}
	return safe.Sprintf(" (line %d)", e.Line)
}

// visible drops what is not printable ASCII, for strings.Map.
func visible(r rune) rune {
	if r <= ' ' || r > '~' {
		return -1
	}
	return r
}

func last(all []string) string { return all[len(all)-1] }
