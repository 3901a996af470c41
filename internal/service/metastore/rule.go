package metastore

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/service/cron"
)

const (
	keyDatasets = "trigger.datasets"
	keyMode     = "trigger.mode"
	keyInterval = "trigger.interval"
	keyFormat   = "trigger.partition.format"
	keyLength   = "trigger.partition.length"
)

// maxWindowsPerPartition keeps one notification from queuing runs without end.
const maxWindowsPerPartition = 100

// Rule says when notifications start a job.
type Rule struct {
	job      string
	datasets []string
	all      bool
	// With no formats any change counts. With no interval each partition's time is a window.
	formats  []format // those with smaller units first
	interval *cron.Schedule
	zone     *time.Location // whose clocks name the partitions
	phrase   string
}

var datasetName = regexp.MustCompile(`^[\pL\pN_$-]+\.[\pL\pN_$-]+$`)

// ParseRule returns nil for a job with no datasets, whatever other keys of a rule it inherits.
func ParseRule(job *jobfile.Job, zone *time.Location) (*Rule, error) {
	values := job.Values
	r := &Rule{job: job.Name, zone: zone}
	for _, name := range values[keyDatasets].List() {
		name = strings.ToLower(strings.ReplaceAll(name, "`", ""))
		if !datasetName.MatchString(name) {
			return nil, values[keyDatasets].Error(fmt.Errorf("%q is not a comma list of database.table", values[keyDatasets].Text))
		}
		if !slices.Contains(r.datasets, name) {
			r.datasets = append(r.datasets, name)
		}
	}
	if r.datasets == nil {
		return nil, nil
	}
	mode := strings.ToLower(cmp.Or(values[keyMode].Text, "any"))
	r.all = mode == "all"
	if !r.all && mode != "any" {
		return nil, values[keyMode].Error(fmt.Errorf("it is any or all, not %q", values[keyMode].Text))
	}
	if err := r.readFormats(values[keyFormat], values[keyLength]); err != nil {
		return nil, err
	}
	if err := r.readInterval(values[keyInterval], values[keyFormat]); err != nil {
		return nil, err
	}
	r.phrase = r.describe(job.SafeToShow()[keyInterval])
	return r, nil
}

// sampleDay is an arbitrary day on which lengths are measured.
var sampleDay = time.Date(2001, time.January, 1, 0, 0, 0, 0, time.UTC)

func (r *Rule) readFormats(formats, length jobfile.Value) error {
	for _, text := range formats.List() {
		f, err := parseFormat(text)
		if err != nil {
			return formats.Error(err)
		}
		r.formats = append(r.formats, f)
	}
	slices.SortStableFunc(r.formats, func(a, b format) int { return cmp.Compare(b.smallest, a.smallest) })
	if length.Text == "" || r.formats == nil {
		return nil
	}
	d, err := human.ParseDuration(length.Text)
	if step := r.formats[0].from(sampleDay).length(); err != nil || d <= 0 || d%step != 0 || d > 366*24*time.Hour ||
		r.formats[0].smallest < day {
		return length.Error(fmt.Errorf("it is a whole number of the format's smallest unit, in days, hours or minutes, such "+
			"as 7d, 6h or 15m, not %q", length.Text))
	}
	for i := range r.formats {
		if r.formats[i].smallest == r.formats[0].smallest {
			r.formats[i].length = d
		}
	}
	return nil
}

func (r *Rule) readInterval(interval, formats jobfile.Value) (err error) {
	switch {
	case interval.Text != "" && r.formats == nil:
		return interval.Error(errors.New("it needs " + keyFormat + ", such as yyyy-MM-dd/HH, to read the times of partitions"))
	case interval.Text == "" && slices.ContainsFunc(r.formats, func(f format) bool { return f.smallest != r.formats[0].smallest }):
		return formats.Error(errors.New("partitions of different lengths need a " + keyInterval + ", such as 0 0 * * * for days"))
	case interval.Text == "":
		return nil
	}
	if r.interval, err = cron.Parse(interval.Text); err != nil {
		return interval.Error(err)
	}
	first, starts := r.next(sampleDay.Unix())
	if _, ends := r.next(first); !starts || !ends {
		return interval.Error(errors.New("it does not fire twice, so it has no window"))
	}
	for _, f := range r.formats {
		count := 0
		for range r.windows(f.from(wall(first))) {
			count++
			if count > maxWindowsPerPartition {
				return interval.Error(fmt.Errorf("one partition would fill more than %d windows: make them longer", maxWindowsPerPartition))
			}
		}
	}
	return nil
}

func (r *Rule) describe(interval string) string {
	who := "its dataset"
	if len(r.datasets) > 1 {
		who = fmt.Sprintf("%s of its %d datasets", map[bool]string{false: "any", true: "each"}[r.all], len(r.datasets))
	}
	switch {
	case interval != "":
		return fmt.Sprintf("when %s fills a window of %s", who, interval)
	case r.formats != nil:
		return fmt.Sprintf("when %s has the partitions of a new time", who)
	}
	return fmt.Sprintf("when %s has changed", who)
}

// String says when the rule fires. It names no dataset.
func (r *Rule) String() string { return r.phrase }
