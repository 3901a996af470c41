package jobfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/settings"
)

// maxNameLength leaves room for the rest of a task's id in the history's 128 characters.
const maxNameLength = 100

// Job is one audit: what to read, how, and whom to notify. Of a disabled job only Name and File are set.
type Job struct {
	Name, Group, Description string
	File                     string // empty for the job of a command line
	Disabled                 bool

	Tables, Roots, Exclude []string
	Save                   bool   // save each report in its table's report folder
	Mutes                  string // a file
	Webhook                string

	// Settings are a report's, by name, and Writer is the writer's config.
	Settings, Writer map[string]string
	// Props is what --props says of the writer. Writer beats it.
	Props facts.Writer
	// Values is every key that the job has or inherits, such as job.schedule and trigger.*, less those of Folder.Root.
	Values Values
}

// newJob returns as much of a job as it could read, even with an error.
func newJob(layers []layer, referred map[string]bool) (*Job, error) {
	j := &Job{File: layers[len(layers)-1].path, Settings: map[string]string{}, Writer: map[string]string{}}
	s := merge(layers)
	head, err := s.resolve(func(key string) bool { return key == keyDisabled })
	if err == nil {
		j.Disabled, err = head[keyDisabled].boolean()
	}
	if named, unnamed := s.resolve(func(key string) bool { return key == keyName }); unnamed == nil {
		j.Name = named[keyName].Text
	}
	if err != nil || j.Disabled {
		return j, err
	}
	for _, key := range slices.Sorted(maps.Keys(s.raw)) {
		if err := checkKey(s.raw[key], referred); err != nil {
			return j, err
		}
	}
	if j.Values, err = s.resolve(func(key string) bool { return !isRootKey(key) }); err != nil {
		return j, err
	}
	if err := j.fill(); err != nil {
		return j, err
	}
	return j, j.check()
}

func (j *Job) fill() error {
	for _, key := range slices.Sorted(maps.Keys(j.Values)) {
		v := j.Values[key]
		if slices.Contains(switchKeys, key) {
			if _, err := v.boolean(); err != nil {
				return err
			}
		}
		if slices.Contains(placeSettings, strings.TrimPrefix(key, settings.Prefix)) {
			v.Text = v.Place()
		}
		if err := settings.Route(key, v.Text, j.Settings, j.Writer); err != nil {
			return v.Error(err)
		}
	}
	places := func(v Value) (all []string) {
		for _, item := range v.List() {
			all = append(all, v.place(item))
		}
		return all
	}
	j.Group, j.Description = j.Values[keyGroup].Text, j.Values[KeyDescription].Text
	j.Tables, j.Roots, j.Exclude = places(j.Values[KeyTables]), places(j.Values[KeyRoots]), j.Values[KeyExclude].List()
	j.Mutes, j.Webhook = j.Values[KeyMutes].Place(), j.Values[KeyWebhook].Text
	j.Save, _ = j.Values[keySave].boolean() // checked above
	return nil
}

// placeSettings are the settings of a report that may hold a relative path.
var placeSettings = []string{"output", "spark.event.log", "logs.dir"}

func (j *Job) check() error {
	switch {
	case j.Name == "":
		return fmt.Errorf("%s has no %s", j.File, keyName)
	case utf8.RuneCountInString(j.Name) > maxNameLength || strings.ContainsFunc(j.Name, unicode.IsControl):
		return j.Values[keyName].errorf("a name has at most %d characters, on one line", maxNameLength)
	case len(j.Tables)+len(j.Roots) == 0:
		return fmt.Errorf("%s has neither %s nor %s, so there is nothing to audit", j.File, KeyRoots, KeyTables)
	case slices.ContainsFunc(j.Exclude, hasQuoteOrComment):
		return j.Values[KeyExclude].errorf("quotes and a comment would be part of a glob: take them out, or write ? for " +
			"such a character of a name")
	}
	return nil
}

// hasQuoteOrComment finds a glob that would silently match nothing. A root that is written so shows as an error anyway.
func hasQuoteOrComment(glob string) bool {
	return strings.IndexAny(glob, `"'“`) == 0 || strings.Contains(glob, " #") || strings.Contains(glob, "\t#")
}

// SafeToShow returns the values that need no masking, such as the schedule.
func (j *Job) SafeToShow() map[string]string {
	shown := map[string]string{}
	for key, v := range j.Values {
		if slices.Contains(safeKeys, key) && !v.Secret {
			shown[key] = v.Text
		}
	}
	return shown
}
