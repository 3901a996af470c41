package main

import (
	"archive/zip"
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/hudi/options"
)

// contents is what one release of Hudi has.
type contents struct {
	release
	declarations []declaration
	classes      map[string]bool // true for those in the jar
	texts        map[string]bool // the strings that look like keys, likewise
}

var (
	shaded     = regexp.MustCompile(`^org/apache/hudi/(org|com|software|javax|io/netty)/`)
	plainKey   = regexp.MustCompile(`^_?hoodie(\.[\w-]+)+\.?$`)
	quotedKey  = regexp.MustCompile(`"(_?hoodie(?:\.[\w-]+)+\.?)"`)
	sourceFile = regexp.MustCompile(`/src/main/(?:java|scala)/(.*)\.(?:java|scala)$`)
)

func (in inputs) readReleases() []*contents {
	var all []*contents
	for _, r := range in.releases {
		c := &contents{release: r, classes: map[string]bool{}, texts: map[string]bool{}}
		if r.hasJar {
			c.readJar(in)
		}
		c.readSource(in)
		c.addUndeclared()
		all = append(all, c)
	}
	for i := len(all) - 2; i >= 0; i-- {
		all[i].learnFrom(all[i+1])
	}
	return all
}

func (c *contents) readJar(in inputs) {
	jar := must(zip.OpenReader(filepath.Join(in.tools, "hudi", "hudi-spark3.5-bundle_2.12-"+c.name+".jar")))
	var classes []class
	for _, file := range jar.File {
		if strings.Contains(file.Name, "/hudi/") && strings.HasSuffix(file.Name, ".class") && !shaded.MatchString(file.Name) {
			classes = append(classes, readClass(must(io.ReadAll(must(file.Open())))))
		}
	}
	check(jar.Close())
	for _, one := range classes {
		c.classes[one.name] = true
		for _, text := range slices.Concat(one.texts...) {
			if plainKey.MatchString(text) {
				c.texts[text] = true
			}
		}
	}
	c.declarations = in.declarations("hudi-" + c.name)
	addReadings(c.declarations, classes)
}

// readSource adds what is in the classes that the jar lacks.
func (c *contents) readSource(in inputs) {
	for _, d := range in.declarations("source-" + c.name) {
		inJar := slices.ContainsFunc(c.declarations, func(o declaration) bool { return o.key == d.key && c.classes[o.owner] })
		if c.hasJar {
			d.traits |= options.Unbundled
		}
		if !c.classes[d.owner] && (!inJar || d.engine == options.Flink) {
			c.declarations = append(c.declarations, d)
		}
	}
	check(filepath.WalkDir(filepath.Join(in.facts, "source-"+c.name), func(path string, _ fs.DirEntry, err error) error {
		m := sourceFile.FindStringSubmatch(path)
		if m == nil || c.classes[strings.ReplaceAll(m[1], "/", ".")] {
			return err
		}
		c.classes[strings.ReplaceAll(m[1], "/", ".")] = false
		for _, key := range quotedKey.FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
			if _, seen := c.texts[key[1]]; !seen {
				c.texts[key[1]] = false
			}
		}
		return err
	}))
}

// notAKey matches the names of Hudi's files.
var notAKey = regexp.MustCompile(`^hoodie\.properties`)

// addUndeclared adds the keys, and the starts of keys, that are only strings in the code. One from which declared keys are
// built is left out.
func (c *contents) addUndeclared() {
	var declared []string
	for _, d := range c.declarations {
		declared = append(declared, d.spellings()...)
	}
	for text, inJar := range c.texts {
		head := strings.TrimSuffix(text, ".") + "."
		isDeclared := slices.ContainsFunc(declared, func(key string) bool { return key == text || strings.HasPrefix(key, head) })
		if isDeclared || notAKey.MatchString(text) {
			continue
		}
		r := row{key: text, engine: options.AnyEngine, kind: options.Text, traits: options.Undeclared}
		if c.hasJar && !inJar {
			r.traits |= options.Unbundled
		}
		c.declarations = append(c.declarations, declaration{row: r})
	}
}

// learnFrom fills in what only a jar tells from the next release, and notes the keys that this one gives up for others.
func (c *contents) learnFrom(next *contents) {
	for i := range c.declarations {
		d := &c.declarations[i]
		at := slices.IndexFunc(next.declarations, func(n declaration) bool {
			return slices.Contains(n.spellings(), d.key) && (n.engine == options.Flink) == (d.engine == options.Flink)
		})
		if at < 0 {
			d.successor = next.keyOf(d.class, d.field)
			continue
		}
		if n := next.declarations[at]; !c.classes[d.owner] && (d.traits|n.traits)&options.Undeclared == 0 {
			d.choices, d.unit, d.traits = cmp.Or(d.choices, n.choices), cmp.Or(d.unit, n.unit), d.traits|n.traits
			if d.kind == options.Text && d.choices == "" || n.traits&options.Parsed != 0 {
				d.kind = n.kind
			}
			if d.choices != "" {
				d.kind = options.Choice
			}
			if d.fallback == "?" {
				d.fallback = n.fallback
			}
			if d.fallback == n.fallback {
				d.built = n.built
			}
		}
	}
}

func (c *contents) keyOf(class, field string) string {
	for _, d := range c.declarations {
		if d.class == class && d.field == field && field != "" {
			return d.key
		}
	}
	return ""
}

const tableConfig = "HoodieTableConfig"

// rows keeps one of the declarations that differ only in their class, since many classes refer to another's option.
func (c *contents) rows() (rows []row) {
	rank := func(d declaration) int {
		return slices.Index([]options.Engine{options.AnyEngine, options.Spark, options.Streamer, options.Connect}, d.engine)
	}
	slices.SortFunc(c.declarations, func(a, b declaration) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a.owner, b.owner), strings.Compare(a.field, b.field), strings.Compare(a.key, b.key))
	})
	stored, written := map[string]bool{}, map[string]bool{}
	for _, d := range c.declarations {
		stored[d.key] = stored[d.key] || d.class == tableConfig
		written[d.key] = written[d.key] || d.class != tableConfig && d.engine != options.Flink
	}
	seen := map[row]bool{}
	for _, d := range c.declarations {
		if stored[d.key] && d.engine != options.Flink {
			d.traits |= options.Stored
			if !written[d.key] {
				d.traits |= options.OnlyStored
			}
		}
		same := row{key: d.key, older: d.older, choices: d.choices, fallback: d.fallback}
		if d.engine == options.Flink {
			same.engine = d.engine
		}
		if !seen[same] {
			rows, seen[same] = append(rows, d.row), true
		}
	}
	return rows
}
