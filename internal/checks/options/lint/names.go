package lint

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi/options"
	"hudidoctor/internal/privacy/known"
	"hudidoctor/internal/privacy/safe"
)

// choices returns the values that an option may have. Only a jar is sure to have them all, so without the release's own they are
// those of every release that is not older. Flink declares none, and takes those of Spark's option.
func (j job) choices(o options.Option, key string) (all []string) {
	if twin, _, has := options.ForSpark(key, ""); has && o.Type == options.Text && !strings.HasPrefix(key, "cdc.") {
		key = twin
	}
	for _, other := range options.Hudi.Find(key) {
		if j.exactJar() && other.IsIn(j.view.Release) || !j.exactJar() && options.Compare(other.Last, j.releases[0]) >= 0 {
			all = append(all, other.Choices...)
		}
	}
	all = append(all, othersChoices[key]...)
	if j.newerThanTable() || key == "hoodie.datasource.hive_sync.base_file_format" {
		return nil
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// othersChoices has the options that Hudi declares as text, and hands to an enum: Parquet's CompressionCodecName, and HiveSyncMode.
var othersChoices = map[string][]string{
	"hoodie.parquet.compression.codec": {"brotli", "gzip", "lz4", "lz4_raw", "lzo", "snappy", "uncompressed", "zstd"},
	"hoodie.datasource.hive_sync.mode": {"glue", "hiveql", "hms", "jdbc"},
}

func letters(word string) string {
	return strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(word))
}

// shortNames are what people call some of the choices.
var shortNames = map[string]string{
	"cow": "copyonwrite", "mor": "mergeonread", "occ": "optimisticconcurrencycontrol", "zstandard": "zstd",
}

const notAChoice = "not a choice"

func choice(e facts.Entry, o options.Option, choices []string) (mistake, bool) {
	value := bare(e.Value)
	exactCase := o.Has(options.ExactCase)
	isChoice := func(c string) bool { return c == value || !exactCase && strings.EqualFold(c, value) }
	if slices.ContainsFunc(choices, isChoice) || value == "z-order" || value == "" && !exactCase {
		return mistake{}, false
	}
	m := mistake{kind: notAChoice, harm: fails, says: written(e) + " is " + word(value), value: nearest(value, choices)}
	if !o.Has(options.Parsed) && !strings.HasSuffix(o.Key, ".operation") {
		m.harm = failsOrMisread
	}
	later := slices.IndexFunc(options.Hudi.Find(o.Key), func(other options.Option) bool { return slices.Contains(other.Choices, value) })
	switch {
	case later >= 0 && !strings.EqualFold(m.value, value):
		m.value = ""
		m.says += ", which Hudi " + safe.Version(options.Hudi.Find(o.Key)[later].First) + " has, but the job's release does not."
	case strings.EqualFold(m.value, value) && value != "":
		m.kind, m.says = "letter case", m.says+", but Hudi takes it only as "+word(m.value)+"."
	case m.value != "":
		m.says += ", which Hudi does not have. It has " + word(m.value) + "."
	default:
		all := safe.Each(choices, func(c string) safe.Text { return safe.Setting(o.Key, c) })
		m.says += ", but Hudi takes only " + safe.Join(all, ", ") + "."
	}
	return m, true
}

// nearest returns the choice that a value is a slip for, or "".
func nearest(value string, choices []string) string {
	given := letters(value[:min(len(value), 100)])
	if long, ok := shortNames[given]; ok {
		given = long
	}
	best, least := "", min(3, len(given)/4+1)
	for _, c := range choices {
		if distance := human.Distance(given, letters(c)); distance < least {
			best, least = c, distance
		}
	}
	return best
}

var namesClasses = text.Pattern(`[._](class|classes|impls|validators|lock\.provider)$|class\.name$`)

// class finds, in a list of classes, one that is nearly Hudi's or that is another release's.
func (j job) class(e facts.Entry) (mistake, bool) {
	var have []string
	for _, release := range j.releases {
		have = append(have, options.Classes(release)...)
	}
	names := strings.Split(bare(e.Value), ",")
	for i, name := range names {
		name = strings.TrimSpace(name)
		if name == "" || slices.Contains(have, name) {
			continue
		}
		meant := options.MeantClass(name)
		if e.MeantClass != "" {
			meant = options.MeantClass(simpleName(e.MeantClass))
		}
		near := measure.Where(meant, func(class string) bool { return slices.Contains(have, class) })
		m := mistake{kind: "no such class", harm: fails}
		isHudis := known.Class.Has(name)
		switch {
		case isHudis && (!j.exactJar() || !j.lacksClass(name)):
			continue
		case len(near) > 0 && (!isHudis || simpleName(near[0]) == simpleName(name)):
			names[i] = near[0]
			m.value = strings.Join(names, ",")
			m.says = written(e) + " names `" + safe.Class(name) + "`, which " + j.hudi() + " does not have. It has `" + safe.Class(near[0]) + "`."
		case isHudis:
			m.says = written(e) + " names `" + safe.Class(name) + "`, which is in other releases, but not in " + j.hudi() + "."
		default:
			continue
		}
		return m, true
	}
	return mistake{}, false
}

func simpleName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// unbundledClass matches the packages that are known only from source, and the classes of Hudi's Java client.
var unbundledClass = text.Pattern(`(?i)\.(utilities|aws|gcp|sink|connect|sync\.(adb|datahub))\.|flink|\.(hoodie)?java[^.]+$`)

// lacksClass reports whether a class of the Spark bundle's is only in other releases.
func (j job) lacksClass(name string) bool {
	return !unbundledClass().MatchString(name) &&
		slices.ContainsFunc(options.Releases(), func(release string) bool { return slices.Contains(options.Classes(release), name) })
}
