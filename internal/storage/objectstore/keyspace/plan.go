package keyspace

import (
	"math"
	"slices"
	"sort"
	"strings"

	"hudidoctor/internal/storage"
)

const (
	// fill is the share of a page that a span is cut to. A span that overflows by one key costs another round trip.
	fill = 0.88
	// firstReach and reachGrowth pace the guessing among counters and times, whose end is unknown: 7, 28, 112 cuts.
	firstReach, reachGrowth = 7, 4
	// largeFolder is the number of pages from which a folder is cut even if no worker is idle. Otherwise each worker
	// would gather a large folder of its own, and memory would hold them all.
	largeFolder = 8
)

// heavy is the weight of a folder that is only known to be like one that outlasted a page.
var heavy = math.Inf(1)

// planner decides what follows one page. It affects speed alone: any spans that cover what is left would be correct.
type planner struct {
	pageSize float64
	workers  int
	busy     int // other spans pending
	credit   int // requests that the budget has left
}

// room returns how many spans the one in hand may become: enough to occupy every worker, if the budget allows.
func (p *planner) room() int { return max(1, min(p.workers-p.busy, p.credit)) }

// starved reports whether most workers are idle, which makes it worth a round trip to look for folders.
func (p *planner) starved() bool { return p.busy < p.workers/4 }

// spend notes that spans have been decided on.
func (p *planner) spend(spans ...span) []span {
	p.busy += len(spans)
	p.credit -= len(spans)
	return spans
}

// list returns the spans that follow a page of one folder's List.
func (p *planner) list(folder string, r reply) []span {
	if r.rest == nil {
		return nil
	}
	return p.cutAtNames(*r.rest, folder, entries(r), 1)
}

// walk returns the spans that follow a page of a walk, and those of its objects that they will not list again.
func (p *planner) walk(s span, r reply) ([]span, []storage.File) {
	if s.shallow {
		return p.afterFolders(s, r)
	}
	if r.rest == nil {
		return nil, r.objects
	}
	if len(r.objects) == 0 || r.rest.after != r.objects[len(r.objects)-1].Name {
		return []span{*r.rest}, r.objects // The page was empty or ended in a skipped tree, so it tells nothing.
	}
	if len(s.folders) > 0 {
		return p.cutAtKnownFolders(*r.rest, r.objects), r.objects
	}
	return p.explore(*r.rest, r.objects), r.objects
}

// afterFolders turns the folders that a shallow page found into spans that list them in full.
func (p *planner) afterFolders(s span, r reply) ([]span, []storage.File) {
	next := p.group(r.folders, s.weights)
	objects := r.objects
	for i, g := range next {
		from, to := firstAfter(objects, g.after), firstAfter(objects, g.upTo)
		objects, next[i].mixed = slices.Delete(objects, from, to), from < to
	}
	if r.rest == nil {
		return next, objects
	}
	names := entries(reply{objects: objects, folders: r.folders})
	if len(names) == 0 {
		return append(next, *r.rest), objects
	}
	// Finding every folder of a wide level would list it twice, so go on without the delimiter.
	keys := float64(len(objects)) + float64(len(r.folders))*min(s.weights[0], p.pageSize)
	rest := span{after: r.rest.after, upTo: s.upTo, reach: max(len(next), firstReach)}
	return append(next, p.cutAtNames(rest, s.folder(), names, keys/float64(len(names)))...), objects
}

// group divides sibling folders into spans of about a page each, or into as many as there is room for.
func (p *planner) group(folders []string, weights []float64) []span {
	if len(folders) == 0 {
		return nil
	}
	perSpan := max(1, int(p.pageSize*fill/weights[0]))
	n := min((len(folders)+perSpan-1)/perSpan, p.room())
	spans := make([]span, n)
	for i := range spans {
		spans[i] = over(folders[i*len(folders)/n : (i+1)*len(folders)/n])
		// A few heavy folders with sub-folders, such as years: look inside them at once.
		if n == len(folders) && weights[0] == heavy && len(weights) > 1 && p.busy+n < p.workers/4 && 4*n < p.credit {
			spans[i].shallow, spans[i].weights = true, weights[1:]
		}
	}
	return p.spend(spans...)
}

// over returns the span of some sibling folders.
func over(folders []string) span {
	s := span{after: folders[0], upTo: folders[len(folders)-1] + top}
	if len(folders) > 1 {
		s.folders = folders
	}
	return s
}

// cutAtKnownFolders divides the rest of a span among its folders, which are taken to weigh what the page's did.
func (p *planner) cutAtKnownFolders(rest span, page []storage.File) []span {
	begun := sort.SearchStrings(rest.folders, rest.after)
	later := rest.folders[begun:]
	if len(later) == 0 {
		rest.folders, rest.pages = nil, 1
		return p.explore(rest, page)
	}
	touched := begun - max(sort.SearchStrings(rest.folders, page[0].Name)-1, 0)
	weight := float64(len(page)) / float64(max(touched, 1))
	if p.room() < 2 || touched > 1 && weight*(float64(len(later))+0.5) < p.pageSize {
		return []span{rest}
	}
	var spans []span
	switch {
	case begun == 0:
		spans = p.group(later, []float64{weight})
	case touched > 1:
		spans = p.group(rest.folders[begun-1:], []float64{weight})
	default:
		spans = append(p.spend(span{upTo: rest.folders[begun-1] + top, pages: 1}), p.group(later, []float64{heavy})...)
	}
	covered := rest.after
	for i := range spans {
		s := &spans[i]
		if rest.mixed || s.after < covered {
			s.after = covered
		}
		s.mixed, covered = rest.mixed, max(covered, s.upTo)
	}
	return withoutEmpty(spans)
}

// explore divides the rest of a span about which nothing is known but its last page. The later half of that page
// shows the level at which keys vary: among the files of one folder, or among sibling folders.
func (p *planner) explore(rest span, page []storage.File) []span {
	level := folderOf(commonPrefix(page[len(page)/2].Name, rest.after))
	base := rest.folder()
	if !strings.HasPrefix(level, base) {
		return []span{rest} // This is the end of one of several small folders.
	}
	page = page[firstAfter(page, level):]
	names := children(level, page)
	if len(names) == 0 {
		return []span{rest}
	}
	weight := float64(len(page)) / float64(len(names))
	depth := strings.Count(level[len(base):], "/")
	discover := (p.starved() || rest.pages > 1) && p.room() > depth+3
	inLevel := span{after: rest.after, upTo: min(rest.upTo, level+top), reach: rest.reach}
	beyond := span{after: level + top, upTo: rest.upTo}

	var spans []span
	weights := []float64{heavy}
	// Among small folders whose names have been guessed at before, finding them all costs more than guessing again.
	guessed := rest.reach > 0 || !strings.HasSuffix(inLevel.upTo, top)
	switch current := names[len(names)-1]; {
	case !strings.HasSuffix(current, "/") || guessed && weight < p.pageSize/16:
		spans = p.cutAtNames(inLevel, level, names, weight)
		if len(spans) == 1 && (!discover || depth == 0) {
			return []span{rest}
		}
	case discover:
		spans = p.spend(
			span{after: rest.after, upTo: min(current+top, inLevel.upTo)},
			span{after: current + top, upTo: inLevel.upTo, shallow: true, weights: []float64{weight}},
		)
		weights = append(weights, weight)
	default:
		return []span{rest}
	}
	if !discover {
		return withoutEmpty(append(spans, beyond))
	}
	// Every level above is searched at once.
	for ; level != base; level = parentOf(level) {
		spans = append(spans, span{after: level + top, upTo: min(parentOf(level)+top, rest.upTo), shallow: true, weights: weights})
		weights = append([]float64{heavy}, weights...)
	}
	return withoutEmpty(spans)
}

// cutAtNames divides the rest of a span within one folder at guessed names. names are the last entries listed there,
// as whole keys, and weight is the number of keys behind each.
func (p *planner) cutAtNames(rest span, folder string, names []string, weight float64) []span {
	ruler, ok := measure(folder, names)
	if !ok {
		return p.spend(rest)
	}
	step := max(1, ruler.spacing*p.pageSize*fill/weight)
	length, certain := ruler.distanceTo(rest.upTo)
	n, room := int(min(math.Ceil(length/step), math.MaxInt32)), p.room()
	if certain && n >= largeFolder && weight == 1 {
		room = max(room, min(p.workers, p.credit))
	}
	reach := max(rest.reach*reachGrowth, firstReach)
	if certain {
		n = min(n, room)
		step = length / float64(n)
	} else {
		n = min(n, reach, room)
	}

	spans, after := []span(nil), rest.after
	for i := 1; i <= n; i++ {
		// The last cut of a run of random ids starts the listing of what follows the run, as base files follow logs.
		if i == n && (!certain || n == 1 || ruler.reaches(rest.upTo)) {
			break
		}
		if cut := ruler.name(step * float64(i)); cut > after && cut < rest.upTo {
			spans = append(spans, span{after: after, upTo: cut, shallow: rest.shallow})
			after = cut
		}
	}
	if len(spans) == 0 {
		return p.spend(rest)
	}
	return p.spend(append(spans, span{after: after, upTo: rest.upTo, shallow: rest.shallow, reach: n})...)
}

// entries returns the keys and folders of a shallow reply, in order.
func entries(r reply) []string {
	names := slices.Clone(r.folders)
	for _, o := range r.objects {
		names = append(names, o.Name)
	}
	if len(r.folders) > 0 {
		slices.Sort(names)
	}
	return names
}

// children returns the files and sub-folders of a folder that some of its sorted objects show.
func children(folder string, objects []storage.File) []string {
	var names []string
	for _, o := range objects {
		if name := childOf(folder, o.Name); len(names) == 0 || name != names[len(names)-1] {
			names = append(names, name)
		}
	}
	return names
}

func withoutEmpty(spans []span) []span {
	return slices.DeleteFunc(spans, func(s span) bool { return s.after >= s.upTo })
}
