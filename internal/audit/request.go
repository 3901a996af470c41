package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/format/human"
	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/settings"
)

// commandLineJob is the name under which an audit without job files is recorded.
const commandLineJob = "audit"

// Request is a command line. It overrides the job files, which override PropsFile.
type Request struct {
	Roots            []string
	JobsDir, OnlyJob string
	PropsFile        string
	Settings         map[string]string
	Exclude          []string // beside the job's own
	Mutes, Webhook   string
	Save             *bool // nil leaves it to the job
	// Check finds the mistakes in a job file's keys that an audit has no use for, such as its schedule. It may be nil.
	Check func(*jobfile.Job, *Plan) error
}

// Work is the jobs that a Request selects.
type Work struct {
	Plans []*Plan
	// Broken says why each other job cannot run.
	Broken []error
	// Root is the values that hold for all jobs.
	Root jobfile.Values
}

// Prepare reads the job files and checks the jobs. Its errors are *settings.Error.
func (r Request) Prepare() (*Work, error) {
	switch {
	case r.JobsDir != "" && len(r.Roots) > 0:
		return nil, settings.Errorf("job files name their own tables: give either --jobs or ROOT_OR_TABLE")
	case r.JobsDir == "" && r.OnlyJob != "":
		return nil, settings.Errorf("--job chooses one of the jobs in a folder: name the folder with --jobs")
	case r.JobsDir == "" && len(r.Roots) == 0:
		return nil, settings.Errorf("audit needs ROOT_OR_TABLE, or --jobs DIR (see hudi-doctor audit --help)")
	}
	var props jobfile.Job
	if r.PropsFile != "" {
		var err error
		if props.Settings, props.Props, err = pipeline.ReadProps(r.PropsFile, nil, r.Settings); err != nil {
			return nil, err
		}
	}
	if r.JobsDir == "" {
		plan, err := NewPlan(r.apply(jobfile.Job{Name: commandLineJob, Roots: r.Roots}, props))
		return &Work{Plans: []*Plan{plan}}, err
	}
	folder, err := jobfile.Load(r.JobsDir)
	if err == nil {
		err = r.choose(folder)
	}
	if err != nil {
		return nil, settings.Errorf("%w", err)
	}
	work := &Work{Root: folder.Root}
	for _, broken := range folder.Broken {
		work.Broken = append(work.Broken, broken.Err)
	}
	for _, job := range folder.Jobs {
		plan, err := NewPlan(r.apply(*job, props))
		if err == nil && r.Check != nil {
			err = r.Check(job, plan)
		}
		if err != nil {
			work.Broken = append(work.Broken, err)
		} else {
			work.Plans = append(work.Plans, plan)
		}
	}
	return work, nil
}

// choose leaves in the folder the jobs to run, and the broken files that may hold one.
func (r Request) choose(f *jobfile.Folder) error {
	var names []string
	for _, job := range f.Jobs {
		names = append(names, job.Name)
	}
	other := func(name string) bool { return r.OnlyJob != "" && name != r.OnlyJob }
	f.Jobs = slices.DeleteFunc(f.Jobs, func(job *jobfile.Job) bool { return job.Disabled || other(job.Name) })
	f.Broken = slices.DeleteFunc(f.Broken, func(b jobfile.Broken) bool { return other(b.Name) && (b.Name != "" || len(f.Jobs) > 0) })
	switch {
	case len(f.Jobs)+len(f.Broken) > 0:
		return nil
	case r.OnlyJob != "" && slices.Contains(names, r.OnlyJob):
		return fmt.Errorf("the job %s has job.disabled=true", r.OnlyJob)
	case r.OnlyJob != "":
		return fmt.Errorf("there is no job %q in %s%s", r.OnlyJob, r.JobsDir, human.DidYouMean(r.OnlyJob, names))
	case len(names) > 0:
		return fmt.Errorf("every job in %s has job.disabled=true", r.JobsDir)
	}
	return fmt.Errorf("there is no .job or .pull file in or below %s", r.JobsDir)
}

// apply overrides the props with the job, and the job with the command line. Values loses the keys that a flag overrides.
func (r Request) apply(job, props jobfile.Job) *jobfile.Job {
	job.Values = maps.Clone(job.Values)
	maps.DeleteFunc(job.Values, func(key string, _ jobfile.Value) bool {
		name, isSetting := strings.CutPrefix(key, settings.Prefix)
		_, given := r.Settings[name]
		return isSetting && given || key == jobfile.KeyMutes && r.Mutes != "" || key == jobfile.KeyWebhook && r.Webhook != ""
	})
	job.Settings, job.Props = merged(props.Settings, job.Settings, r.Settings), props.Props
	job.Exclude = slices.Clone(job.Exclude)
	for _, list := range r.Exclude {
		for glob := range strings.SplitSeq(list, ",") {
			if glob != "" || list == "" { // an empty flag is a mistake, and a last comma is none
				job.Exclude = append(job.Exclude, glob)
			}
		}
	}
	job.Mutes, job.Webhook = cmp.Or(r.Mutes, job.Mutes), cmp.Or(r.Webhook, job.Webhook)
	if r.Save != nil {
		job.Save = *r.Save
		if !job.Save {
			delete(job.Settings, "output")
		}
	}
	return &job
}

func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}
