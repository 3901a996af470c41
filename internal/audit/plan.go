package audit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/checks"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// Plan is a job that has been checked, so that a mistake in it shows before any table is read.
type Plan struct {
	job           *jobfile.Job
	given         map[string]string // the settings of each report
	settings      *settings.Settings
	tables, roots []storage.Location
	exclude       []glob
	mutes         []mute
	serviceRun    ServiceRun
	audience      Audience
	retention     history.Retention
}

// NewPlan checks a job and reads its mutes. Its errors are *settings.Error.
func NewPlan(job *jobfile.Job) (p *Plan, err error) {
	p = &Plan{job: job, given: map[string]string{}}
	maps.Copy(p.given, job.Settings)
	p.given["zip.meta"] = cmp.Or(p.given["zip.meta"], "false")
	// A writer's properties may say "save", but only the audit's own options let it write to a table.
	p.given["save"] = strconv.FormatBool(job.Save || strings.TrimSpace(p.given["output"]) != "")
	p.settings, err = settings.Parse(p.given)
	if err != nil && job.File != "" {
		return nil, settings.Errorf("%s: %w", job.File, err) // settings that clash, since each was checked by itself
	} else if err != nil {
		return nil, err
	}
	if err := p.checkSettings(); err != nil {
		return nil, err
	}
	if p.tables, err = locations(job.Tables); err != nil {
		return nil, p.mistake(jobfile.KeyTables, "", err)
	}
	if p.roots, err = locations(job.Roots); err != nil {
		return nil, p.mistake(jobfile.KeyRoots, "", err)
	}
	for _, text := range job.Exclude {
		g, err := parseGlob(text)
		if v := job.Values[jobfile.KeyExclude]; err != nil && slices.Contains(v.List(), text) {
			return nil, p.mistake(jobfile.KeyExclude, "", err)
		} else if err != nil {
			return nil, settings.Errorf("--exclude: %w", err)
		}
		p.exclude = append(p.exclude, g)
	}
	if err := checkWebhook(job.Webhook); err != nil {
		return nil, p.mistake(jobfile.KeyWebhook, "--webhook", err)
	}
	if job.Mutes != "" {
		if p.mutes, err = readMutes(job.Mutes); err != nil {
			return nil, p.mistake(jobfile.KeyMutes, "", err)
		}
	}
	return p, nil
}

// checkSettings finds the mistakes that package settings cannot know of.
func (p *Plan) checkSettings() error {
	s := p.settings
	if _, err := checks.New(s.Skip, nil); err != nil {
		return p.mistake(settings.Prefix+"skip", "", err)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Thresholds)) {
		if _, err := checks.New(nil, map[string]string{name: s.Thresholds[name]}); err != nil {
			return p.mistake(settings.Prefix+settings.Threshold(name), "", err)
		}
	}
	if s.ListingFile != "" {
		return p.mistake(settings.Prefix+"listing.file", "",
			errors.New("listing.file lists one table, so it is for hudi-doctor report and not for an audit"))
	}
	if _, err := drivers.Parse(cmp.Or(s.Output, ".")); err != nil {
		return p.mistake(settings.Prefix+"output", "--out", err)
	}
	return nil
}

// mistake names the line that gave a key its value, or else the flag, if there is one.
func (p *Plan) mistake(key, flag string, err error) error {
	if v, inFile := p.job.Values[key]; inFile {
		err = v.Error(err)
	} else if flag != "" {
		err = fmt.Errorf("%s: %w", flag, err)
	}
	return settings.Errorf("%w", err)
}

// Fails reports whether the job has a level to fail on.
func (p *Plan) Fails() bool { return p.settings.FailOn != "" && p.settings.FailOn != "none" }

// Anonymizes reports whether the job gives stand-ins for names.
func (p *Plan) Anonymizes() bool { return p.settings.Anonymize }

// Saves reports whether the job saves its reports, beside the history.
func (p *Plan) Saves() bool { return p.settings.Save }

func locations(texts []string) ([]storage.Location, error) {
	var all []storage.Location
	for _, text := range texts {
		if strings.HasPrefix(strings.ToLower(text), "jdbc:") { // taken for a relative path, it would be shown with its password
			return nil, errors.New("a jdbc: URL is no table or folder; a history is named with --history or " + jobfile.KeyHistoryURL)
		}
		at, err := drivers.Parse(text)
		if _, unsupported := errors.AsType[*drivers.UnsupportedSchemeError](err); unsupported {
			return nil, fmt.Errorf("%w; hudi-doctor report --listing-file can read a copy of one table", err)
		} else if err != nil {
			return nil, err
		}
		if at.Base() == hudi.MetaFolder {
			at, _ = at.Parent()
		}
		all = append(all, at)
	}
	return all, nil
}

// defaultParallel keeps the cores busy on disk. In a remote store a small table has only two or three requests in flight.
func defaultParallel(s *settings.Settings, targets []target) int {
	parallel := max(4, runtime.GOMAXPROCS(0))
	for _, t := range targets {
		if d := drivers.ForScheme(t.location.Scheme); d != nil {
			parallel = max(parallel, cmp.Or(s.Storage.Concurrency, d.Concurrency)*3/4)
		}
	}
	return parallel
}

// inputs returns ranking.Table's Inputs.
func (p *Plan) inputs() string {
	s := p.settings
	asked := map[string]bool{
		"files": s.DataInfo, "storage": s.DataInfo && s.Listing != settings.ListMetadata, "keys": s.SampleKeys, "archive": s.Archive,
		"validation": s.ValidateMetadata, "config": len(p.job.Writer)+len(p.job.Props.Config) > 0,
		"as-of": !s.AsOf.IsZero(), "plugin": s.EngineInfo,
		"spark": s.EngineInfo && s.SparkURL+s.EventLog != "", "flink": s.EngineInfo && s.FlinkURL != "", "logs": s.EngineInfo && s.Logs != "",
	}
	maps.DeleteFunc(asked, func(_ string, on bool) bool { return !on })
	return strings.Join(slices.Sorted(maps.Keys(asked)), " ")
}
