package failures

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/safe"
)

// Match returns the entry that fits a failure best, or nil.
func Match(t *facts.Table, f *facts.Failure) *Entry { return match(check.Table{Table: t}, f).Entry }

// quotedException is how a wrapper's message names its cause.
var quotedException = text.Pattern(`(?:^|\s)((?:[a-z]\w*\.)+[A-Z][\w$]*(?:Exception|Error)): `)

// match also looks at the causes that the innermost message quotes, since a trace that was cut short has no others.
func match(t check.Table, f *facts.Failure) *Scene {
	s := matchChain(t, f)
	root := f.Root()
	const mostQuoted = 4
	quoted := quotedException().FindAllStringSubmatchIndex(root.Message, mostQuoted)
	if quoted == nil || s.Entry != nil && !s.Entry.General {
		return s
	}
	whole := *f
	whole.Chain = slices.Clone(f.Chain)
	for _, at := range quoted {
		cause := facts.Exception{Class: root.Message[at[2]:at[3]], Frames: root.Frames}
		cause.Message = root.Message[at[1]:]
		whole.Chain = append(whole.Chain, cause)
	}
	if deeper := matchChain(t, &whole); deeper.Entry != nil {
		return deeper
	}
	return s
}

// matchChain tries every sign on every exception. The most specific wins: an entry that is not general, then the one that asks
// for most, then the one that is about the innermost exception, then the longest text.
func matchChain(t check.Table, f *facts.Failure) *Scene {
	best, highest := &Scene{Table: t, Failure: f, Link: f.Root()}, []int(nil)
	for _, e := range entries {
		for i := range e.Signs {
			sign := &e.Signs[i]
			depth, slots := sign.find(f)
			if depth < 0 {
				continue
			}
			rank := []int{1, sign.weight() + 2*count(e.Confirm != nil), depth, len(sign.Text) + len(sign.With) + len(sign.Frame)}
			// What only wraps another exception says less than that one, however much it asks for.
			if e.General || !e.Outage && depth < len(f.Chain)-1 && slices.Contains(outages, f.Kind) {
				rank = []int{0, depth, rank[1], rank[3]}
			}
			s := &Scene{Table: t, Failure: f, Entry: e, Link: &f.Chain[depth], slots: slots}
			if slices.Compare(rank, highest) > 0 && (e.Confirm == nil || e.Confirm(s)) {
				best, highest = s, rank
			}
		}
	}
	return best
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (s *Sign) weight() int {
	return 3*count(s.Frame != "") + 2*count(s.Text != "") + 2*count(s.With != "") + count(s.Class != "") + count(s.Kind != "") +
		count(s.Doing != "")
}

// find returns the place in the chain of the innermost exception that shows the sign, or -1.
func (s *Sign) find(f *facts.Failure) (int, map[string]slot) {
	if s.Kind != "" && s.Kind != f.Kind || s.Doing != "" && s.Doing != f.Doing {
		return -1, nil
	}
	for depth, e := range slices.Backward(f.Chain) {
		if !strings.HasSuffix(e.Class, s.Class) {
			continue
		}
		parts, found := locate(s.Text, e.Message)
		if !found {
			continue
		}
		more, found := locateInChain(s.With, f)
		if !found || !passesThrough(f, s.Frame) {
			break
		}
		slots := map[string]slot{}
		for _, p := range append(parts, more...) {
			slots[p.slot] = take(p.slot, p.text)
		}
		return depth, slots
	}
	return -1, nil
}

// part is what a message has in the place of a slot.
type part struct{ slot, text string }

const anything = "…"

// locate finds a sign's fixed pieces in a message, in their order. A slot with nothing fixed before it is one word.
func locate(pattern safe.Text, message string) (parts []part, found bool) {
	fixed, open, rest := cutSlot(pattern)
	leading := fixed == ""
	if leading {
		pattern = rest
	} else {
		open = ""
	}
	for pattern != "" {
		fixed, next, rest := cutSlot(pattern)
		for piece := range strings.SplitSeq(string(fixed), anything) {
			before, after, found := strings.Cut(message, piece)
			if !found {
				return nil, false
			}
			if leading {
				before = before[strings.LastIndexAny(before, " \t\n")+1:]
			}
			if open != "" {
				parts = append(parts, part{open, before})
			}
			message, open, leading = after, "", false
		}
		pattern, open = rest, next
	}
	if open != "" {
		parts = append(parts, part{open, message})
	}
	return parts, true
}

func locateInChain(pattern safe.Text, f *facts.Failure) ([]part, bool) {
	if pattern == "" {
		return nil, true
	}
	for _, e := range slices.Backward(f.Chain) {
		if parts, found := locate(pattern, e.Class+": "+e.Message); found {
			return parts, true
		}
	}
	return nil, false
}

func passesThrough(f *facts.Failure, frame string) bool {
	return frame == "" || slices.ContainsFunc(f.Chain, func(e facts.Exception) bool {
		return slices.ContainsFunc(e.Frames, func(one string) bool { return strings.Contains(one, frame) })
	})
}
