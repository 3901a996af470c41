package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/pipeline/save"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage/drivers"
	"hudidoctor/reporter/report"
	"hudidoctor/sinks"
)

const reportExitCodes = `  0  reported
  1  no report: not a table, no access, interrupted, or it could not be saved
  2  a mistake in the command line or the settings
  3  with --fail-on: a finding at or above that level
  4  with --fail-on: no such finding, but a source that was asked for could not be read`

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [TABLE]",
		Short: "Report on a table, and save the report in its .hoodie/report folder",
		Long: `Report on a table: what is wrong, why, and what to run.

TABLE is a path, or a ` + drivers.SchemeList("or") + ` URL. The report is printed, and saved under TABLE/.hoodie/report
with a bundle, a zip that is safe to post. TABLE may also be a bundle, or a zip or a copy of .hoodie.
The path of each saved file goes to stderr. Nothing else in the table is ever changed.

With no TABLE, the job alone is judged, from --props, --logs, --event-log, --spark or --flink. One of the files may be -,
which is stdin. Nothing is saved unless --out is given.`,
		Example: `  hudi-doctor report /data/lake/trips
  hudi-doctor report s3://lake/trips --props writer.properties --sample-keys
  hudi-doctor report s3://lake/trips --no-save --format json --fail-on critical
  hudi-doctor report --props job.py --hudi-version 1.0.2 --fail-on warning
  hudi-doctor report --logs - < driver.log`,
	}
	r := newReportRun(cmd, func(settings.Definition) bool { return true })
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 && slices.ContainsFunc([]string{"props", "logs", "event-log", "spark", "flink"}, cmd.Flags().Changed):
			return nil
		case len(args) == 0:
			return errors.New("report needs TABLE, or --props, --logs or --event-log to judge a job alone")
		case args[0] == settings.Stdin:
			return errors.New("say what stdin holds: --props -, --logs - or --event-log -")
		}
		return arguments("TABLE")(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return r.run(cmd, pipeline.Job{})
		}
		return r.run(cmd, pipeline.Path(args[0]))
	}
	return cmd
}

// reportRun is what report and demo share.
type reportRun struct {
	options *pipeline.Options
	format  *string
	noSave  *bool
}

func newReportRun(cmd *cobra.Command, takes func(settings.Definition) bool) *reportRun {
	cmd.Annotations = map[string]string{exitAnnotation: reportExitCodes}
	r := &reportRun{
		options: addSettings(cmd, takes),
		format:  addFormat(cmd, string(sinks.Text), string(sinks.JSON), string(sinks.Markdown), string(sinks.HTML)),
		noSave:  cmd.Flags().Bool("no-save", false, "print only"),
	}
	setGroup(cmd, settings.Saving, "no-save")
	addCheckFlags(cmd, r.options)
	return r
}

func (r *reportRun) run(cmd *cobra.Command, source pipeline.Source) error {
	r.options.Stdin = cmd.InOrStdin()
	if *r.noSave {
		r.options.Settings["save"] = "false"
	}
	bar := showProgress(cmd, r.options)
	result, err := pipeline.Run(cmd.Context(), source, pipeline.Manual(*r.options))
	bar.clear()
	if err != nil {
		return err
	}
	chosen := result.Plan().Settings
	defer ignoreClosedPipe()()
	var saved save.Saved
	var saveErr error
	saveFirst := sinks.Format(*r.format) == sinks.JSON // the JSON holds the name that the files were saved under
	if chosen.Save && saveFirst {
		saved, saveErr = result.Save(cmd.Context())
	}
	printErr := unlessPipeClosed(sinks.Render(cmd.OutOrStdout(), result.Report(), sinks.Format(*r.format)))
	if chosen.Save && !saveFirst {
		saved, saveErr = result.Save(cmd.Context())
	}
	for _, line := range slices.Concat(saved.Warnings, saved.Paths) {
		tell(cmd, line)
	}
	return cmp.Or(printErr, saveErr, verdict(result.Report().Data(), chosen.FailOn))
}

// verdict returns the error that --fail-on asks for, if any.
func verdict(r *report.Report, level string) error {
	switch {
	case level == "" || level == "none":
		return nil
	case r.Status == report.StatusCritical || string(r.Status) == level:
		if r.Job != nil {
			return &exitError{exitFinding, fmt.Errorf("the job's status is %s", r.Status)}
		}
		return &exitError{exitFinding, fmt.Errorf("the table's status is %s", r.Status)}
	case !r.Complete:
		return &exitError{exitIncomplete, errors.New("the report is incomplete")}
	}
	return nil
}
