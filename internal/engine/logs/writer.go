package logs

import (
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi"
)

// Writer is what a log says of the process that wrote it, in its newest run.
type Writer struct {
	Jars     []string // the file names that hold "hudi-"
	Instants []string // the newest that it requested, of any table
	Places   []string // the newest tables that it opened, in any run

	namedIn   string // the record that named a jar last
	requested string // the record that requested the last of Instants
	place     string // the last of Places to be opened
	restarted bool
}

const maxRemembered = 64

var (
	// jarWords mark the lines in which Spark, YARN's client, Flink, ZooKeeper or Log4j's frames show the class path.
	jarWords = []string{"Added JAR ", "Uploading resource ", " Classpath: ", "java.class.path=", "~["}
	jarName  = text.Pattern(`[\w.+-]*hudi-[\w.+-]*\.jar`)
)

// read takes one line, and the record that it belongs to.
func (w *Writer) read(line, record string) {
	// A log that is appended to holds earlier runs, perhaps of another release.
	if strings.Contains(line, "Running Spark version") || strings.Contains(line, "Classpath: ") {
		*w = Writer{Places: w.Places, restarted: true}
	}
	if strings.Contains(line, "hudi-") && contains(line, jarWords) {
		for _, name := range jarName().FindAllString(line, maxRemembered) {
			w.addJar(name, record)
		}
	}
	if _, rest, found := strings.Cut(line, "[==>"); found && strings.Contains(line, "Creating a new instant") {
		instant, _, _ := strings.Cut(rest, "__")
		if _, dated := hudi.WallClock(instant); dated && len(instant) <= 17 {
			w.Instants, w.requested = remember(w.Instants, instant), line
		}
	}
	if _, rest, found := strings.Cut(line, "Loading table properties from "); found {
		place, _, found := strings.Cut(rest, "/"+hudi.MetaFolder+"/")
		if found && place != w.place && len(place) < maxFrameText {
			w.place = strings.Clone(place)
			w.Places = remember(w.Places, w.place)
		}
	}
}

func (w *Writer) addJar(name, record string) { w.Jars, w.namedIn = remember(w.Jars, name), record }

// ahead returns how far the log's times are ahead of its instants. Zones differ by quarters of an hour.
func (w *Writer) ahead() (time.Duration, bool) {
	_, rest, _ := strings.Cut(w.requested, "[==>")
	instant, _, _ := strings.Cut(rest, "__")
	wall, _ := hudi.WallClock(instant)
	logged, _ := timeOf(w.requested)
	if logged.IsZero() {
		return 0, false
	}
	zone := logged.Sub(wall).Round(15 * time.Minute)
	return zone, (logged.Sub(wall)-zone).Abs() < 3*time.Minute && zone.Abs() <= 26*time.Hour
}

func remember(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list[max(len(list)-maxRemembered+1, 0):], strings.Clone(item))
}

// merge takes the jars of the file that named them last. The instants may be in another, since logs roll over.
func (w *Writer) merge(other Writer) {
	ours, _ := timeOf(w.namedIn)
	theirs, _ := timeOf(other.namedIn)
	if len(other.Jars) > 0 && (len(w.Jars) == 0 || !theirs.Before(ours)) {
		w.Jars, w.namedIn = other.Jars, other.namedIn
	}
	for _, place := range other.Places {
		w.Places = remember(w.Places, place)
	}
	all := slices.Concat(w.Instants, other.Instants)
	slices.Sort(all)
	all = slices.Compact(all)
	w.Instants = all[max(len(all)-maxRemembered, 0):]
}
