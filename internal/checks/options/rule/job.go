package rule

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/options"
)

// Job is the options as one release and engine read them, with the table. Asked for something that is unknown, it
// answers with a zero value and remembers the gap, so that a rule needs no branch for what is missing.
type Job struct {
	check.Table
	Engine Engines   // one of them
	Own    []Setting // those of the rule's keys that the user set

	view          options.View
	set           []Setting
	engineGuessed bool
	guessed       bool // the answer rests on a release that was inferred
	gap           *check.Gap
}

// Setting is an option that the user set.
type Setting struct {
	Key, Value string // the key is spelt as the user spelt it
	Written    string // the value as Hudi is given it, with any stray quotes or comment
	Line       int
	Ran        bool // the plugin saw it in a write that Hudi had begun, so it is not one that Hudi refuses
	unknown    bool
}

var (
	noValue   = &check.Gap{Code: "options-partly-read", Reason: "some of the job's options, or their values, are not known", Flag: "--props"}
	noRelease = &check.Gap{Code: "no-release", Reason: "needs the release of Hudi that the job runs", Flag: "--hudi-version"}
	noTable   = &check.Gap{Code: "no-table", Reason: "needs the table"}
)

// NewJob reads what is known of a table's writer.
func NewJob(t check.Table) *Job {
	j := &Job{Table: t}
	for _, e := range slices.Backward(t.Writer.Set) {
		name := e.Name()
		if slices.ContainsFunc(j.set, func(s Setting) bool { return s.Key == name }) {
			continue
		}
		meant, _ := t.Writer.Get(name)
		j.set = append(j.set, Setting{
			Key: name, Value: cmp.Or(meant, strings.TrimSpace(e.Value)), Written: strings.TrimSpace(e.Value),
			Line: e.Line, Ran: e.From == facts.FromPlugin, unknown: e.Unknown,
		})
	}
	slices.Reverse(j.set)
	j.Engine, j.engineGuessed = j.findEngine()
	version := t.Writer.HudiVersion
	if release, known := j.release(); known && version == "" {
		version = release.String()
	}
	j.view = options.In(version, map[Engines]options.Engine{
		DataFrame: options.Spark, SQL: options.Spark, Streamer: options.Streamer, Flink: options.Flink,
	}[j.Engine])
	return j
}

// findEngine takes the form of the options, or else the marks that an engine leaves in them and on the table.
func (j *Job) findEngine() (engine Engines, guessed bool) {
	sets := func(prefixes ...string) bool {
		return slices.ContainsFunc(j.set, func(s Setting) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s.Key, prefix) })
		})
	}
	last := measure.Last(j.Writes())
	switch given := j.Writer.Engine; {
	case given == facts.SparkDataFrame:
		return DataFrame, false
	case given == facts.SparkSQL:
		return SQL, false
	case given == facts.HudiStreamer:
		return Streamer, false
	case given == facts.FlinkEngine, given == facts.UnknownEngine && j.Flink():
		return Flink, false
	case sets("hoodie.streamer.", "hoodie.deltastreamer."), last != nil && last.Write.Checkpoint != nil && !sets(operationKey):
		return Streamer, true
	case sets("hoodie.table.name"), slices.ContainsFunc(j.Writer.Set, ofOneWrite):
		return DataFrame, true
	}
	return SQL, true
}

// ofOneWrite reports whether an entry is not a session's.
func ofOneWrite(e facts.Entry) bool {
	return e.Form != facts.FormSparkConf && e.Form != facts.FormSet && e.From == facts.FromFile && !strings.HasPrefix(e.Key, "spark.")
}

const operationKey = "hoodie.datasource.write.operation"

// release is Table.Release, but knows that only Hudi 1.x records a table's first version, and that a job alone shows none.
func (j *Job) release() (release hudi.Release, known bool) {
	release, source := j.Release()
	if _, recorded := j.Config.InitialVersion(); recorded && source != facts.Given && !release.AtLeast(1, 0) {
		return hudi.Release{Major: 1}, true
	}
	return release, source == facts.Given || !j.JobOnly
}

// AtLeast reports whether the job runs this release or a later one. A job whose release is unknown is taken to run 0.14 or later.
func (j *Job) AtLeast(major, minor int) bool {
	release, known := j.release()
	if !known && (hudi.Release{Minor: 14}).AtLeast(major, minor) {
		j.guessed = true
		return true
	}
	if !known {
		j.gap = noRelease
	}
	j.guessed = j.guessed || j.Writer.HudiVersion == "" && !release.AtLeast(major, minor)
	return release.AtLeast(major, minor)
}

// within is true too if the release is unknown, which leaves a gap.
func (j *Job) within(from, before hudi.Release) bool {
	in := (from == hudi.Release{} || j.AtLeast(from.Major, from.Minor)) && (before == hudi.Release{} || !j.AtLeast(before.Major, before.Minor))
	return in || j.gap != nil
}

// option finds a key in the job's release. Flink's and Hudi Streamer's own options may be known only in the newest.
func (j *Job) option(key string) options.Option {
	o, found := j.view.Find(key)
	if !found && j.Engine == Flink {
		o, found = options.In("", options.Flink).Find(key)
	}
	if !found {
		return options.Option{Key: key}
	}
	return o
}

// Key returns what the job calls an option: the user's spelling, or else the release's.
func (j *Job) Key(key string) string {
	if s, set := j.setting(key); set {
		return s.Key
	}
	if o := j.option(key); !strings.HasPrefix(o.Key, "hoodie.table.") {
		return o.Key
	}
	return key
}

func (j *Job) setting(key string) (Setting, bool) {
	for _, spelling := range j.option(key).Spellings() {
		if at := slices.IndexFunc(j.set, func(s Setting) bool { return s.Key == spelling }); at >= 0 {
			return j.set[at], true
		}
	}
	return Setting{}, false
}

// Settings returns those of the keys that the user set to a known value. A key that ends in "*" stands for all that start
// so and that the release has.
func (j *Job) Settings(keys ...string) (found []Setting) {
	add := func(s Setting) {
		if s.unknown {
			j.gap = noValue
		} else if !slices.Contains(found, s) {
			found = append(found, s)
		}
	}
	for _, key := range keys {
		prefix, several := strings.CutSuffix(key, "*")
		if s, set := j.setting(key); set {
			add(s)
		}
		for _, s := range j.set {
			if several && strings.HasPrefix(s.Key, prefix) && j.option(s.Key).Engine != "" {
				add(s)
			}
		}
	}
	return found
}

// Changed returns those of the settings that differ from their defaults. The others ask for nothing.
func (j *Job) Changed(settings []Setting) []Setting {
	return measure.Where(settings, func(s Setting) bool {
		o := j.option(s.Key)
		return s.Value != "" && (!o.HasDefault || !strings.EqualFold(o.Default, s.Value))
	})
}

// Sets reports whether the user set any of the options, to whatever value.
func (j *Job) Sets(keys ...string) bool {
	set := slices.ContainsFunc(keys, func(key string) bool {
		_, set := j.setting(key)
		return set
	})
	if !set && !j.Writer.Whole {
		j.gap = noValue
	}
	return set
}

// Given returns the value that the user gave an option, or "" if they are known to have given none.
func (j *Job) Given(key string) string {
	s, set := j.setting(key)
	if s.unknown || !set && !j.Writer.Whole {
		j.gap = noValue
	}
	return s.Value
}

// Value returns the value that Hudi uses: the user's, or one that the running job showed, or else the default.
func (j *Job) Value(key string) string {
	if _, set := j.setting(key); set {
		return j.Given(key)
	}
	o := j.option(key)
	if shown, ok := j.Writer.Get(o.Spellings()...); ok {
		return shown
	}
	return cmp.Or(j.Given(key), o.Default)
}

// Is reports whether an option has one of the values, in any letter case.
func (j *Job) Is(key string, values ...string) bool {
	value := j.Value(key)
	return slices.ContainsFunc(values, func(one string) bool { return strings.EqualFold(one, value) })
}

// On reports whether a switch is on.
func (j *Job) On(key string) bool { return j.Is(key, "true") }

// Int returns the value of an option that is a number. Any other value is unknown, and another check's to report.
func (j *Job) Int(key string) int64 {
	n, err := strconv.ParseInt(j.Value(key), 10, 64)
	if err != nil {
		j.gap = noValue
	}
	return n
}

// Lacks says that the rule needs an option which may be set where the known ones are not.
func (j *Job) Lacks() { j.gap = noValue }

// Has reports whether there is a table, with the given inputs.
func (j *Job) Has(inputs ...check.Input) bool {
	missing := noTable
	if !j.JobOnly {
		missing = check.Inputs(inputs).Missing(j.Table)
	}
	j.gap = cmp.Or(j.gap, missing)
	return missing == nil
}

// Stored returns the first of the keys that hoodie.properties has.
func (j *Job) Stored(keys ...string) string {
	j.Has(check.Properties)
	value, _ := facts.Writer{Config: j.Config}.Get(keys...)
	return value
}
