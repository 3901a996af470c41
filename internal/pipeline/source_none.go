package pipeline

import (
	"context"
	"errors"

	"hudidoctor/internal/collectors"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage/drivers"
)

// Job is the source that has no table: only the job's options, its engine and its logs are judged.
type Job struct{}

func (Job) open(ctx context.Context, r *run) (reader, error) {
	s := r.settings
	engine := s.EngineInfo && s.SparkURL+s.FlinkURL+s.EventLog+s.Logs != ""
	switch w := r.request.Writer; {
	case !engine && len(w.Set)+len(w.Unread) == 0:
		return nil, settings.Errorf("there is nothing to judge: name a TABLE, or give the job's options with --props, " +
			"its logs with --logs, or its event log with --event-log")
	case s.SampleKeys, s.ValidateMetadata, s.Archive, s.ListingFile != "":
		return nil, settings.Errorf("--sample-keys, --validate-metadata, --archive and --listing-file read a table: name it")
	case s.ZipLogs && r.plan.Out == nil:
		return nil, settings.Errorf("with no TABLE, --zip-logs needs a folder to save in: give --out")
	}
	s.Save = s.Save && r.plan.Out != nil
	var err error
	if r.plan.Table, err = drivers.Parse("."); err != nil { // the stand-ins are kept under the name of the current folder
		return nil, err
	}
	r.useStandIns(ctx)
	return jobAlone{liveTable{r}}, nil
}

// jobAlone reads the job of a Job.
type jobAlone struct{ liveTable }

func (jobAlone) location() string { return "" }

func (j jobAlone) read(ctx context.Context) (*facts.Table, error) {
	reading, stop := j.withTimeout(ctx)
	defer stop()
	return collectors.JobAlone(reading, j.request), ctx.Err()
}

// errTableNotCreated is how a trigger says that the run should go on without a table.
var errTableNotCreated = errors.New("the write failed before it created its table")

// noTable takes the place of a reader that found no table, and reads only the job.
type noTable struct {
	reader
	run *run
}

func (n noTable) read(ctx context.Context) (*facts.Table, error) {
	reading, stop := n.run.withTimeout(ctx)
	defer stop()
	table := collectors.WithoutTable(reading, n.run.request)
	if table.Config.Name() == "" {
		table.Config["hoodie.table.name"] = n.run.plan.Table.Base()
	}
	table.Location = n.location()
	return table, ctx.Err()
}
