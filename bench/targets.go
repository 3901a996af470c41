package main

import (
	"fmt"
	"io"
	"math"
	"runtime"
	"strconv"
)

// results are the rows measured so far, by case.
type results map[string]row

// row is what was measured on one case.
type row struct {
	files        int
	archiveBytes int64 // where a case measures that
	tools        map[*tool]measurement
}

// seconds returns a tool's time, or NaN if it was not run.
func (r row) seconds(t *tool) float64 {
	if m, ran := r.tools[t]; ran {
		return m.seconds
	}
	return math.NaN()
}

// target is a bound on one figure of a case.
type target struct {
	what  string
	value figure
	bound func(row, results) (limit float64, isUpper bool)
}

// figure is NaN if it needs something that was not run.
type figure func(row, results) float64

func seconds(r row, _ results) float64      { return r.seconds(doctor) }
func milliseconds(r row, _ results) float64 { return 1000 * r.seconds(doctor) }
func megabytes(r row, _ results) float64    { return r.tools[doctor].megabytes }

func timesSlowerThan(peer *tool) figure {
	return func(r row, _ results) float64 { return r.seconds(doctor) / r.seconds(peer) }
}

func timesFasterThan(peer *tool) figure {
	return func(r row, _ results) float64 { return r.seconds(peer) / r.seconds(doctor) }
}

func timesCase(name string) figure {
	return func(r row, all results) float64 { return r.seconds(doctor) / all[name].seconds(doctor) }
}

func atMost(limit float64) func(row, results) (float64, bool) {
	return func(row, results) (float64, bool) { return limit, true }
}

func atLeast(limit float64) func(row, results) (float64, bool) {
	return func(row, results) (float64, bool) { return limit, false }
}

var fewListings = target{
	"listings, within 100 plus 3 per 1,000 files",
	func(r row, _ results) float64 { return float64(r.tools[doctor].listings) },
	func(r row, _ results) (float64, bool) { return float64(100 + 3*r.files/1000), true },
}

func printFigures(w io.Writer, cases []benchCase, all results) {
	fmt.Fprintf(w, "%s/%s, %d cores, %s\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	fmt.Fprintln(w, "| Case | Files | Tool | Seconds | Times ours | CPU seconds | Peak MB | Listings | All requests |")
	fmt.Fprintln(w, "|---|--:|---|--:|--:|--:|--:|--:|--:|")
	for _, c := range cases {
		r := all[c.name]
		for _, t := range append([]*tool{doctor}, c.peers...) {
			m, ran := r.tools[t]
			if !ran {
				continue
			}
			requests := " | "
			if c.onS3 {
				requests = fmt.Sprintf("%d | %d", m.listings, m.requests)
			}
			fmt.Fprintf(w, "| %s | %d | %s | %s | %s | %s | %.0f | %s |\n", c.name, r.files, t.name,
				number(m.seconds), number(m.seconds/r.seconds(doctor)), number(m.cpuSeconds), m.megabytes, requests)
		}
	}
}

// printTargets returns how many were missed.
func printTargets(w io.Writer, cases []benchCase, all results) (missed int) {
	fmt.Fprintln(w, "\n| Case | Figure | Measured | Target | Met |\n|---|---|--:|--:|---|")
	for _, c := range cases {
		r := all[c.name]
		if r.tools == nil {
			continue
		}
		for _, t := range c.targets {
			value, sign, verdict := t.value(r, all), "≥", "yes"
			limit, isUpper := t.bound(r, all)
			if isUpper {
				sign = "≤"
			}
			if math.IsNaN(value) {
				verdict = "not run"
			} else if isUpper && value > limit || !isUpper && value < limit {
				verdict = "**no**"
				missed++
			}
			fmt.Fprintf(w, "| %s | %s | %s | %s %s | %s |\n", c.name, t.what, number(value), sign, number(limit), verdict)
		}
	}
	return missed
}

// number keeps three significant digits, and all of those before the point.
func number(value float64) string {
	switch {
	case math.IsNaN(value):
		return ""
	case value >= 100:
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}
