package upgrade

import (
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/reporter/report"
)

// optionChanges lists the options that lose their effect, then the defaults that change, and then the renamed options.
func (m move) optionChanges() []report.OptionChange {
	var ignored, renamed []report.OptionChange
	for _, e := range m.entries() {
		key := e.Name()
		old, known := m.today(key)
		if rename, ok := m.new.Renamed(key); ok && known && old.Key != rename.To {
			renamed = append(renamed, report.OptionChange{Key: key, Change: report.OptionRenamed, NewKey: rename.To})
		} else if m.ignored(e) {
			ignored = append(ignored, report.OptionChange{Key: key, Change: report.OptionIgnored})
		}
	}
	return slices.Concat(ignored, m.changedDefaults(), renamed)
}

func (m move) changedDefaults() (all []report.OptionChange) {
	if m.old.Release == "" {
		return nil
	}
	seen := map[string]bool{}
	for o := range options.Hudi.All() {
		if !o.IsIn(m.old.Release) || o.IsIn(m.new.Release) || seen[o.Key] {
			continue
		}
		seen[o.Key] = true
		old, _ := m.old.Find(o.Key)
		next, _ := m.new.Find(o.Key)
		_, set := m.Writer.Entry(slices.Concat(old.Spellings(), next.Spellings())...)
		stays := slices.ContainsFunc(options.Hudi.Find(o.Key), func(other options.Option) bool { // two classes may declare one key
			return other.IsIn(m.new.Release) && other.Engine == old.Engine && strings.EqualFold(other.Default, old.Default)
		})
		lost := o.Key == orderingKeys[0] && m.ordering() == "" // other defaults that go are worked out when the job runs
		if old.HasDefault && (next.HasDefault || lost) && !stays && old.Default != next.Default && !set && m.matters(old) {
			all = append(all, report.OptionChange{
				Key: next.Key, Change: report.OptionDefault,
				From: safe.Setting(old.Key, old.Default).Sealed(), To: safe.Setting(next.Key, next.Default).Sealed(),
			})
		}
	}
	return all
}

// matters leaves out the defaults of what the job does not use, Hudi's own, and those that the rest of the plan speaks of.
func (m move) matters(o options.Option) bool {
	about := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(o.Key, word) })
	}
	switch {
	case o.Class == "HoodieTableConfig", o.Type == options.Class, strings.HasPrefix(o.Key, "_"), about(".version"):
		return false
	case about(".view.spillable."):
		return m.Writer.Is("SPILLABLE_DISK", "hoodie.filesystem.view.type")
	case about("global.simple."):
		return m.Writer.Is("GLOBAL_SIMPLE", facts.IndexType.Key)
	case about("sync."):
		return m.Writer.Is("true", "hoodie.datasource.meta.sync.enable", "hoodie.datasource.hive_sync.enable", "hive_sync.enabled")
	case about("compact", "logfile") && !about("metadata"):
		return m.mergeOnRead()
	}
	return true
}
