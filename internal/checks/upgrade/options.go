package upgrade

import (
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
)

var optionsCheck = check.Register(check.Check{
	ID:    "upgrade-breaks-options",
	Title: "The next release would refuse an option of the job, or drop one that guards data",
	Needs: check.NeedsBoth,
	Signal: `With --upgrade-to: an option has a value that the release no longer takes, names the old Spark merger, pins a
		property that the upgrade changes, or relies on the default lock provider, all of which are critical; or the release ignores
		the job's option for cleaning or committing.`,
	Quiet:    `An option that is renamed and still read, or that is ignored at no risk to data. The report's upgrade section lists those.`,
	Remedy:   `Change the option in the job that runs the new release.`,
	JobAlone: true,
	Run:      ifNewer(findBrokenOptions),
})

// broken is an option that has to change with the release.
type broken struct {
	key   string
	what  safe.Text
	fails bool
	cure  remedy.Step
}

func findBrokenOptions(m move) check.Result {
	all := slices.Concat(m.lostChoices(), m.pinnedProperties(), m.lostMerger(), m.lostLock(), m.lostGuards())
	if len(all) == 0 {
		return check.NotChecked(m.needJob())
	}
	fails := slices.ContainsFunc(all, func(b broken) bool { return b.fails })
	f := check.Finding{Severity: check.CriticalIf(fails), Subject: safe.Key(all[0].key), Evidence: m.evidence()}
	f.Evidence["options"] = measure.Each(all, func(b broken) safe.Text { return safe.Key(b.key) })
	f.Summary = safe.Join(measure.Each(measure.Examples(all), func(b broken) safe.Text { return b.what }), " ")
	f.Consequence = "The job runs on, but with Hudi's default instead, which can delete or commit what it did not mean to."
	if fails {
		f.Consequence = "The job's writes fail, and commit no row. The table may have been upgraded by then, so that today's release " +
			"cannot take over again."
	}
	f.Remedy = measure.Each(all, func(b broken) remedy.Step { return b.cure })
	return check.Found(f).Or(m.needJob())
}

// entries returns what the user set, with the last value of each key.
func (m move) entries() (last []facts.Entry) {
	seen := map[string]bool{}
	for _, e := range slices.Backward(m.Writer.Set) {
		if !seen[e.Name()] {
			seen[e.Name()], last = true, append(last, e)
		}
	}
	slices.Reverse(last)
	return last
}

// today returns an option as the job's release has it, or if that is unknown, as the last one before the target that has it.
func (m move) today(key string) (options.Option, bool) {
	if m.old.Release != "" && m.Writer.HudiVersion != "" {
		return m.old.Find(key)
	}
	for _, release := range slices.Backward(options.Releases()) {
		view := options.View{Release: release, Engine: m.new.Engine}
		if o, ok := view.Find(key); ok && options.Older(release, m.new.Release) {
			return o, true
		}
	}
	return options.Option{}, false
}

func pair(key, value string) safe.Text { return code(safe.Key(key) + "=" + safe.Setting(key, value)) }

func (m move) lostChoices() (all []broken) {
	for _, e := range m.entries() {
		key, value := e.Name(), m.given(e.Name())
		takes := func(o options.Option) bool {
			return slices.ContainsFunc(o.Choices, func(choice string) bool { return strings.EqualFold(choice, value) })
		}
		old, _ := m.today(key)
		if next, _ := m.new.Find(key); next.Choices != nil && takes(old) && !takes(next) {
			advice := "Before the move, change " + code(safe.Key(key)) + " to a value that both releases take."
			if key == facts.IndexType.Key {
				advice = "Before the move, choose another index. It has to be global if today's is, or else keys are doubled across partitions."
			}
			all = append(all, broken{key, m.name() + " no longer takes " + pair(key, value) + ".", true, remedy.Advice(advice)})
		}
	}
	return all
}

// pinnedProperties are options that repeat a property of the table. Spark refuses one that differs from the table's.
func (m move) pinnedProperties() (all []broken) {
	layout := 1
	if m.to >= 8 {
		layout = 2
	}
	for _, property := range []struct {
		key   string
		after int
	}{{"hoodie.timeline.layout.version", layout}, {"hoodie.table.version", m.to}} {
		e, _ := m.Writer.Entry(property.key)
		if n, err := strconv.Atoi(m.given(e.Name())); err == nil && n < property.after && m.to > m.from && !m.flink() {
			what := safe.Sprintf("The job sets %s, which the upgrade changes to %d in the table: the second write fails with a config conflict.",
				pair(property.key, strconv.Itoa(n)), property.after)
			all = append(all, broken{property.key, what, true, remedy.RemoveOption(property.key)})
		}
	}
	return all
}

// lostMerger is for Spark's merger, whose class became abstract.
func (m move) lostMerger() []broken {
	const old, next = "org.apache.hudi.HoodieSparkRecordMerger", "org.apache.hudi.DefaultSparkRecordMerger"
	e, _ := m.Writer.Entry(write+"record.merger.impls", "hoodie.write.record.merge.custom.implementation.classes")
	classes := strings.Split(strings.ReplaceAll(m.given(e.Name()), " ", ""), ",")
	at := slices.Index(classes, old)
	if at < 0 || !m.target.AtLeast(1, 0) {
		return nil
	}
	classes[at] = next
	what := "The job merges with `HoodieSparkRecordMerger`, of which " + m.name() + " cannot make an instance."
	cure := m.Cure().SetForUpgrade("Give the new job the class that took its place.", e.Name(), strings.Join(classes, ","))
	return []broken{{e.Name(), what, true, cure}}
}

// lostLock is for a job that locks with ZooKeeper only because that was the default.
func (m move) lostLock() []broken {
	const zookeeper = "org.apache.hudi.client.transaction.lock.ZookeeperBasedLockProvider"
	key := facts.LockProvider.Key
	_, chosen := m.Writer.Entry(key)
	if !m.target.AtLeast(1, 0) || m.AtLeast(1, 0) && m.old.Release != "" || chosen || !m.Writer.Whole ||
		m.given("hoodie.write.lock.zookeeper.url") == "" || !m.Writer.Is("OPTIMISTIC_CONCURRENCY_CONTROL", facts.ConcurrencyMode.Key) {
		return nil
	}
	what := "The job takes its lock from ZooKeeper only by default, and " + m.name() + " has no default lock provider."
	cure := m.Cure().SetForUpgrade("Name the provider in every writer.", key, zookeeper)
	return []broken{{key, what, true, cure}}
}

// guards reports whether an option says what is deleted or committed.
func guards(key string) bool {
	return strings.HasPrefix(key, "hoodie.cleaner.") && strings.HasSuffix(key, ".retained") || key == "hoodie.auto.commit"
}

// ignored reports whether the entry has an effect today, and none in the new release.
func (m move) ignored(e facts.Entry) bool {
	old, known := m.today(e.Name())
	_, read := m.new.Find(e.Name())
	return known && !read && (!old.HasDefault || !strings.EqualFold(old.Default, m.given(e.Name())))
}

func (m move) lostGuards() (all []broken) {
	for _, e := range m.entries() {
		key := e.Name()
		if !guards(key) || !m.ignored(e) {
			continue
		}
		advice := "See that the job still does what " + code(safe.Key(key)) + " was for."
		if later, ok := options.In("", m.new.Engine).Renamed(key); ok { // a later release reads the old key again
			if m.given(later.To) != "" {
				continue
			}
			advice = "Give the new job the same value as " + code(safe.Key(later.To)) + "."
		}
		all = append(all, broken{key, m.name() + " ignores " + pair(key, m.given(key)) + ".", false, remedy.Advice(advice)})
	}
	return all
}
