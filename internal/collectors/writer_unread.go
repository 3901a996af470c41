package collectors

import (
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// noteUnreadOptions names the lines of --props that could not be read, and the options whose values are unknown.
func (p *pass) noteUnreadOptions() {
	var reasons []safe.Text
	places := map[safe.Text][]safe.Text{}
	for _, line := range p.Writer.Unread {
		if places[line.Reason] == nil {
			reasons = append(reasons, line.Reason)
		}
		places[line.Reason] = append(places[line.Reason], lineName(line.Line, line.File))
	}
	for _, reason := range reasons {
		p.problems.add(facts.SourceOptions, "", safe.NewError(fewOf(places[reason])+" of --props: "+reason+", so what it sets is unknown"))
	}
	var unknown []safe.Text
	for _, e := range p.Writer.Set {
		if e.Unknown && e.Line > 0 {
			unknown = append(unknown, safe.Key(e.Name())+" ("+lineName(e.Line, e.File)+")")
		}
	}
	if len(unknown) > 0 {
		p.note("Values that only the running job knows are not judged: " + fewOf(unknown) + ".")
	}
}

func lineName(line int, file string) safe.Text {
	if file != "" {
		return safe.Sprintf("line %d in %s", line, safe.Name(file))
	}
	return safe.Sprintf("line %d", line)
}

func fewOf(items []safe.Text) safe.Text {
	const most = 6
	if items = slices.Compact(items); len(items) > most {
		return safe.Join(items[:most], ", ") + " and " + safe.Count(len(items)-most) + " more"
	}
	return safe.Join(items, ", ")
}
