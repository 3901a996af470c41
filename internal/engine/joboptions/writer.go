package joboptions

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
)

// writer settles what the groups say together.
func (r *reader) writer() facts.Writer {
	groups := slices.DeleteFunc(r.groups, func(g *group) bool { return !g.keepOptions() })
	dropOptionsOfSources(groups)
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Or(a.rank()-b.rank(), a.line-b.line) })
	w := facts.Writer{Config: map[string]string{}, HudiVersion: r.version}
	for i, g := range groups {
		for _, e := range g.entries {
			e.Group = i
			w.Set = append(w.Set, e)
		}
		r.unread = append(r.unread, g.doubts...)
		w.Whole = w.Whole || g.isWhole()
	}
	for _, g := range slices.Backward(groups) { // the write says more than the session
		r.setEngine(g.engine)
	}
	w.Engine = r.engine
	w.Set = append(w.Set, r.undecided(groups)...)
	r.fillConfig(&w, groups)
	slices.SortStableFunc(r.unread, func(a, b facts.UnreadLine) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	w.Unread = slices.Compact(r.unread)
	excerpt := r.pasted && w.Config[tableNameKey] == "" && w.TablePath == "" && !hasEntry(w.Set, tableNameKey, "path")
	w.Whole = w.Whole && !r.more && !r.defaults && !excerpt && len(w.Unread) == 0
	w.Partial = w.Partial || !w.Whole || w.Engine == facts.FlinkEngine // whose defaults are its own
	return w
}

// sharedKey matches the options that both a query and a write take.
var sharedKey = text.Pattern(`^hoodie\.(metadata\.|table\.name$|datasource\.write\.)`)

// dropOptionsOfSources keeps what a job gives to a query from being taken for its write's.
func dropOptionsOfSources(groups []*group) {
	if !slices.ContainsFunc(groups, func(g *group) bool { return g.hudi && g.chain && !g.reads }) {
		return
	}
	for _, g := range groups {
		g.entries = slices.DeleteFunc(g.entries, func(e facts.Entry) bool { return g.reads && sharedKey().MatchString(e.Name()) })
	}
}

func hasEntry(entries []facts.Entry, names ...string) bool {
	_, found := facts.Writer{Set: entries}.Entry(names...)
	return found
}

// keepOptions drops the entries that are for something else, such as a Kafka source, and reports whether any is left.
func (g *group) keepOptions() bool {
	if connector, ok := (facts.Writer{Set: g.entries}).Entry("connector"); ok && !connector.Unknown && g.form != facts.FormData {
		g.hudi, g.other = isHudi(connector.Value), !isHudi(connector.Value)
		if g.hudi {
			g.engine = facts.FlinkEngine
		}
	}
	g.hudi = !g.other && g.namesHudi()
	if !g.hudi {
		g.entries = slices.DeleteFunc(g.entries, func(e facts.Entry) bool { return g.other || !isEngineKey(e.Key) })
		g.doubts, g.implied, g.path = nil, nil, ""
	}
	if g.reads {
		g.engine, g.partial = facts.SomeSpark, true
	}
	return len(g.entries) > 0 || g.hudi
}

func (g *group) namesHudi() bool {
	return g.hudi || slices.ContainsFunc(g.entries, func(e facts.Entry) bool { return isHudiKey(e.Name()) })
}

// rank orders the groups as Hudi does: the session's settings give way to the table's, and those to the write's.
func (g *group) rank() int {
	switch {
	case g.form == facts.FormSparkConf || g.partial && g.form == facts.FormData:
		return 0
	case g.form == facts.FormSet:
		return 1
	case g.form == facts.FormCommand || g.chain:
		return 3
	}
	return 2
}

func (g *group) isWhole() bool {
	return !g.partial && slices.ContainsFunc(g.entries, func(e facts.Entry) bool {
		return isHudiKey(e.Name()) && e.Name() != timeTravelKey && !strings.HasPrefix(strings.ToLower(e.Key), "spark.") || e.Key == "connector"
	})
}

// table returns what tells the group's table from another's, or "".
func (g *group) table() string {
	if e, ok := (facts.Writer{Set: g.entries}).Entry(tableNameKey); ok {
		return e.Value
	}
	return g.implied[tableNameKey]
}

// undecided returns a last, unknown entry for each option on which two writes, or two branches of a program, disagree.
// Writes to different tables disagree on an option that only one of them sets, too.
func (r *reader) undecided(groups []*group) (last []facts.Entry) {
	var tables []*group
	writes := 0
	for _, g := range groups {
		if name := g.table(); name != "" && !g.reads && (tables == nil || name != tables[0].table()) {
			tables = append(tables, g)
		}
		if g.chain && !g.reads {
			writes++
		}
	}
	several := len(tables) > 1
	r.more = r.more || several
	seen, count, disputed := map[string]facts.Entry{}, map[string]int{}, r.alternatives(groups)
	for i, g := range groups {
		isOverride := g.form == facts.FormCommand || g.chain && writes == 1 || g.form == facts.FormProperties && !r.pasted
		for _, e := range g.entries {
			e.Group = i
			earlier, again := seen[e.Name()]
			rivals := again && earlier.Group != i && groups[earlier.Group].rank() > 0 && g.rank() > 0 && !isOverride
			disputed[e.Name()] = disputed[e.Name()] || rivals && earlier.Value != e.Value
			seen[e.Name()] = e
			count[e.Name()]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		e := seen[name]
		if disputed[name] || several && groups[e.Group].rank() > 0 && count[name] < len(tables) {
			e.Value, e.Unknown, e.Group = "", true, len(groups)
			last = append(last, e)
		}
	}
	if several {
		for _, g := range groups {
			g.implied, g.path = nil, ""
		}
	}
	return last
}

// fillConfig gives each option of a library the value that was meant, and marks the config as partial if one is unknown.
func (r *reader) fillConfig(w *facts.Writer, groups []*group) {
	for _, g := range groups {
		for key, value := range g.implied {
			if strings.Contains(value, unknownPart) {
				r.more = true
			} else {
				w.Config[key] = value
			}
		}
		w.TablePath = cmp.Or(g.path, w.TablePath)
	}
	last := map[string]facts.Entry{}
	for _, e := range w.Set {
		last[e.Name()] = e
	}
	for name, e := range last {
		switch {
		case e.Unknown:
			delete(w.Config, name)
			w.Partial = w.Partial || !onlyNames(name)
		case isHudiKey(name) || isEngineKey(name):
			w.Config[name] = meant(name, e.Value)
		}
	}
	w.TablePath = cmp.Or(w.TablePath, last["path"].Value, last["hoodie.base.path"].Value)
	if strings.ContainsAny(w.TablePath, "{<") {
		w.TablePath = ""
	}
	if !w.Engine.OnSpark() {
		translateFlink(w)
	}
}

// translateFlink adds the keys that Flink's become. Where the engine is unknown, it adds only those that keep history, so
// that no check takes that history for a fault.
func translateFlink(w *facts.Writer) {
	tables := []map[string]string{flinkRetention}
	if w.Engine == facts.FlinkEngine {
		tables = append(tables, flinkOthers)
	}
	for _, table := range tables {
		translated := map[string]string{}
		for flinkKey, key := range table {
			if value, ok := w.Config[flinkKey]; ok {
				translated[key] = value
			}
		}
		w.Config = facts.Layered(translated, w.Config)
	}
}

var (
	comment   = text.Pattern(`\s+(#|//|--)(\s.*)?$|\s+#.*$`)
	inQuotes  = text.Pattern(`^(?:"([^"]*)"|'([^']*)')[,;]?$`)
	secretKey = text.Pattern(`(?i)passw|secret|token|jaas|credential|\.sql$`)
)

func withoutComment(value string) string { return comment().ReplaceAllString(value, "") }

// meant returns a value without the spaces, the quotes and the comment that its author did not mean as part of it.
// A secret stays whole, so that it can be found in logs, and so does SQL.
func meant(name, value string) string {
	if value = strings.TrimSpace(value); !strings.ContainsAny(value, `"'#/-;`) || secretKey().MatchString(name) {
		return value
	}
	if !inQuotes().MatchString(value) {
		value = strings.TrimSuffix(withoutComment(value), ";")
	}
	if found := inQuotes().FindStringSubmatch(value); found != nil {
		return strings.TrimSpace(withoutComment(found[1] + found[2]))
	}
	return value
}
