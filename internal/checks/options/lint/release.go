package lint

import (
	"cmp"
	"slices"
	"strings"

	"hudidoctor/internal/checks/remedy"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/safe"
)

// otherRelease finds a key that the job's release does not have yet, or no longer has.
func (j job) otherRelease(e facts.Entry) (mistake, bool) {
	key := name(e)
	everywhere := options.Hudi.Find(key)
	if _, has := (options.View{Release: j.view.Release, Engine: options.AnyEngine}).Find(key); has && j.readsHere(key) ||
		!j.releaseKnown() || e.From == facts.FromPlugin || !strings.HasPrefix(key, "hoodie.") && j.engine != facts.FlinkEngine {
		return mistake{}, false
	}
	if j.engine != facts.FlinkEngine {
		everywhere = slices.DeleteFunc(everywhere, func(o options.Option) bool { return o.Engine == options.Flink })
	}
	if len(everywhere) == 0 || len(j.declarations(key)) > 0 && !j.releaseGiven() {
		return mistake{}, false // a newer release may write this table
	}
	m := mistake{entry: e, kind: "not in this release", unsure: !j.exactJar()}
	next := slices.DeleteFunc(slices.Clone(everywhere), func(o options.Option) bool { return options.Compare(o.First, j.view.Release) < 0 })
	isNewer, spelling := len(next) == len(everywhere), j.view.Key(key)
	switch {
	case isNewer && j.readiesUpgrade(key):
		return mistake{}, false
	case isNewer:
		first := slices.MinFunc(next, func(a, b options.Option) int { return options.Compare(a.First, b.First) })
		m.says = j.hudi() + " does not have " + written(e) + " yet. It is in " + safe.Version(first.First) + "."
	default:
		m.says = j.hudi() + " no longer reads " + written(e) + "."
	}
	sure := j.surelyLacks(everywhere, isNewer)
	if spelling != "" {
		m.says += " Its name there is " + keyText(spelling) + "."
		m, _ = j.ignored(m, spelling, bare(e.Value))
	} else if m.remove = sure; isNewer && j.matters(key) && !isOff(next[0], e) {
		m.harm = notAsMeant // whereas what was removed was mostly made the rule
	}
	if !sure || storedAs[key] != "" {
		m.harm = ""
	}
	// A source that lacks a key is too little to go on, unless it has the option under another name.
	return m, sure || spelling != "" || !slices.ContainsFunc(everywhere, isUncertain)
}

// upgradeGuards are set before an upgrade on purpose, as the remedies advise.
var upgradeGuards = []string{
	"hoodie.write.table.version", "hoodie.write.auto.upgrade", remedy.ComplexKeyEncoding, "hoodie.write.complex.keygen.validation.enable",
}

// readiesUpgrade reports whether a key of a later release is there for that release.
func (j job) readiesUpgrade(key string) bool {
	if j.UpgradeTo == "" {
		return slices.Contains(upgradeGuards, key)
	}
	_, has := options.In(j.UpgradeTo, options.AnyEngine).Find(key)
	return has || slices.Contains(upgradeGuards, key)
}

// readsHere is false for a key that only Flink has in the release, if Spark runs the job.
func (j job) readsHere(key string) bool {
	_, has := options.View{Release: j.view.Release, Engine: options.Streamer}.Find(key)
	return has || !j.engine.OnSpark()
}

// isOff reports whether an entry asks for no more than the absence of an option gives.
func isOff(o options.Option, e facts.Entry) bool {
	value := bare(e.Value)
	return strings.EqualFold(value, "false") || o.HasDefault && strings.EqualFold(o.Default, value) || o.Has(options.OnlyStored)
}

func isUncertain(o options.Option) bool { return o.Has(options.Unbundled | options.Undeclared) }

// surelyLacks reports whether a jar shows that the job's release lacks a key: its own, or one on the far side of it from
// the releases that have the key.
func (j job) surelyLacks(everywhere []options.Option, isNewer bool) bool {
	if slices.ContainsFunc(everywhere, isUncertain) {
		return false
	}
	version := cmp.Or(j.Writer.HudiVersion, j.releases[0])
	// The source lacks it, and every release that has it says that it came later.
	cameLater := isNewer && j.releaseGiven() && !slices.ContainsFunc(everywhere, func(o options.Option) bool {
		return o.Since == "" || options.Compare(o.Since, version) <= 0
	})
	return j.exactJar() || cameLater || slices.ContainsFunc(options.Releases(), func(jar string) bool {
		beyond := options.Compare(jar, version) > 0 == isNewer
		return options.HasJar(jar) && beyond && !slices.ContainsFunc(everywhere, func(o options.Option) bool {
			return isNewer && options.Compare(o.First, jar) <= 0 || !isNewer && options.Compare(o.Last, jar) >= 0
		})
	})
}

// renamed finds an old name that still works.
func (j job) renamed(e facts.Entry) (mistake, bool) {
	rename, found := j.view.Renamed(name(e))
	if !found || !j.releaseGiven() || e.From != facts.FromFile || j.engine == facts.FlinkEngine || storedAs[e.Key] != "" {
		return mistake{}, false
	}
	says := written(e) + " still works in " + j.hudi() + ", which calls it " + keyText(rename.To) + "."
	m := mistake{entry: e, kind: "renamed", says: says, same: true}
	if _, both := j.Writer.Entry(rename.To); !both && !e.Unknown {
		m.remove, m.key, m.value = true, rename.To, bare(e.Value)
	}
	return m, m.remove
}
