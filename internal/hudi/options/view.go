package options

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Releases returns the releases of Hudi that the table has, oldest first.
var Releases = sync.OnceValue(func() []string { return strings.Fields(header("releases")) })

// HasJar reports whether one of Releases was read from its jar. The others are known from the source of about that time, so
// that a key is missing from one proves little.
func HasJar(release string) bool { return slices.Contains(strings.Fields(header("jars")), release) }

func header(name string) string {
	_, rest, _ := strings.Cut(hudiRows, "\n# "+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// anyPatch stands for a version that names only its line, as "1.0" and "1.0.x" do.
const anyPatch = 1 << 20

// numbers reads the start of a version such as "0.14.1-amzn-0".
func numbers(version string) []int {
	all := []int{anyPatch, anyPatch, anyPatch}
	version, _, _ = strings.Cut(version, "-")
	for i := range all {
		var part string
		part, version, _ = strings.Cut(version, ".")
		if n, err := strconv.Atoi(part); err == nil {
			all[i] = n
		}
	}
	return all
}

// Compare orders two versions of Hudi.
func Compare(a, b string) int { return slices.Compare(numbers(a), numbers(b)) }

// View is Hudi's options as one release has them for one engine.
type View struct {
	Release string // one of Releases
	Engine  Engine // AnyEngine sees every engine's options
}

// In returns the view for a version such as "0.14.1-amzn-0" or "1.0.x". It takes the nearest release that the table has,
// of the same line if it can, and the newest for "".
func In(version string, engine Engine) View {
	wanted, releases := numbers(version), Releases()
	nearest := releases[0]
	for _, release := range releases {
		line := numbers(release)[:2]
		if Compare(release, version) <= 0 || slices.Equal(line, wanted[:2]) && !slices.Equal(line, numbers(nearest)[:2]) {
			nearest = release
		}
	}
	return View{nearest, engine}
}

// readers lists whose options each engine reads, those that win first.
var readers = map[Engine][]Engine{
	AnyEngine: {AnyEngine, Spark, Streamer, Flink, Connect},
	Spark:     {AnyEngine, Spark},
	Streamer:  {Streamer, AnyEngine, Spark},
	Flink:     {Flink, AnyEngine},
	Connect:   {Connect, AnyEngine},
}

// Find returns the option that is read under a key, which may be one of its older spellings. Its Default is the engine's.
func (v View) Find(key string) (Option, bool) {
	engines := readers[v.Engine]
	found := slices.DeleteFunc(Hudi.Find(key), func(o Option) bool { return !o.IsIn(v.Release) || !slices.Contains(engines, o.Engine) })
	if len(found) == 0 {
		return Option{}, false
	}
	rank := func(o Option) int { return slices.Index(engines, o.Engine) }
	o := slices.MinFunc(found, func(a, b Option) int {
		return cmp.Or(rank(a)-rank(b), slices.Index(a.Spellings(), key)-slices.Index(b.Spellings(), key))
	})
	if o.SparkDefault != "" && v.Engine != Flink && v.Engine != Connect {
		o.Default, o.HasDefault = o.SparkDefault, true
	}
	if o.Engine == Flink && slices.ContainsFunc(twins, func(t twin) bool { return t.flink == o.Key && t.form == megabytes }) {
		o.Unit = Megabytes
	}
	return o, true
}

// Default returns what the job uses if it sets no spelling of the key. Flink brings its own for many of the writer's options.
func (v View) Default(key string) (string, bool) {
	if v.Engine == Flink {
		twin, _ := flinkTwin(key)
		if o, _ := v.Find(twin.flink); o.HasDefault {
			return twin.toSpark(o.Default), true
		}
	}
	o, ok := v.Find(key)
	if rename, renamed := v.Renamed(key); !ok && renamed {
		o, _ = v.Find(rename.To)
	}
	return o.Default, o.HasDefault
}

// IsIn reports whether one of Releases has this declaration.
func (o Option) IsIn(release string) bool {
	return Compare(o.First, release) <= 0 && Compare(release, o.Last) <= 0
}

// Spellings returns the keys under which the option is read. Of those that are set, the first wins.
func (o Option) Spellings() []string { return append([]string{o.Key}, o.Older...) }

// Rename is a change of an option's key.
type Rename struct {
	To        string
	In        string // the first of Releases with the new key
	StillRead bool   // the view's release takes the old key too
}

// Renamed returns what the view's release calls an option that had this key before.
func (v View) Renamed(key string) (Rename, bool) {
	if o, ok := v.Find(key); ok {
		if o.Key == key || o.Engine == Flink && strings.HasPrefix(key, "hoodie.") && !strings.HasPrefix(o.Key, "hoodie.") {
			return Rename{}, false
		}
		return Rename{To: o.Key, In: FirstRelease(o.Key), StillRead: true}, true
	}
	for _, old := range Hudi.Find(key) {
		if o, ok := v.Find(old.Successor); ok && Compare(old.Last, v.Release) < 0 {
			return Rename{To: o.Key, In: FirstRelease(old.Successor)}, true
		}
	}
	return Rename{}, false
}

// Key returns the view's name for an option that has this key in any release, or "" if it has no such option.
func (v View) Key(key string) string {
	if rename, ok := v.Renamed(key); ok {
		return rename.To
	}
	spellings := []string{key}
	for _, o := range Hudi.Find(key) {
		if o.Engine != Flink || v.Engine == Flink && o.Key == key {
			spellings = append(spellings, o.Spellings()...)
		}
	}
	for _, spelling := range spellings {
		if _, ok := v.Find(spelling); ok {
			return spelling
		}
	}
	return ""
}

// FirstRelease returns the oldest of Releases that has an option of this name, or "".
func FirstRelease(key string) string {
	found := slices.DeleteFunc(Hudi.Find(key), func(o Option) bool { return o.Key != key })
	if len(found) == 0 {
		return ""
	}
	return slices.MinFunc(found, func(a, b Option) int { return Compare(a.First, b.First) }).First
}
