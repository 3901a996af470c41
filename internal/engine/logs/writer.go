package logs

import (
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/format/text"
)

// Writer is what a log says of the process that wrote it, in its newest run.
type Writer struct {
	Jars     []string // the file names that hold "hudi-"
	Instants []string // the newest that it requested, of any table
	named    time.Time
}

const maxRemembered = 64

var (
	// jarWords mark the lines in which Spark, YARN's client, Flink, ZooKeeper or Log4j's frames show the class path.
	jarWords   = []string{"Added JAR ", "Uploading resource ", " Classpath: ", "java.class.path=", "~["}
	jarName    = text.Pattern(`[\w.+-]*hudi-[\w.+-]*\.jar`)
	newInstant = text.Pattern(`Creating a new instant:? \[==>(20\d{12}(?:\d{3})?)__`)
)

// read takes one line, and the record that it belongs to.
func (w *Writer) read(line, record string) {
	// A log that is appended to holds earlier runs, perhaps of another release.
	if strings.Contains(line, "Running Spark version") || strings.Contains(line, " Classpath: ") {
		*w = Writer{}
	}
	if strings.Contains(line, "hudi-") && contains(line, jarWords) {
		for _, name := range jarName().FindAllString(line, maxRemembered) {
			w.Jars = remember(w.Jars, name)
		}
		if startsRecord(line) {
			record = line
		}
		w.named, _ = timeOf(record)
	}
	if strings.Contains(line, "[==>") {
		if m := newInstant().FindStringSubmatch(line); m != nil {
			w.Instants = remember(w.Instants, m[1])
		}
	}
}

func remember(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list[max(len(list)-maxRemembered+1, 0):], strings.Clone(item))
}

// merge takes the jars of the file that named them last. The instants may be in another, since logs roll over.
func (w *Writer) merge(other Writer) {
	if len(other.Jars) > 0 && (len(w.Jars) == 0 || !other.named.Before(w.named)) {
		w.Jars, w.named = other.Jars, other.named
	}
	all := slices.Concat(w.Instants, other.Instants)
	slices.Sort(all)
	all = slices.Compact(all)
	w.Instants = all[max(len(all)-maxRemembered, 0):]
}
