package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"hudidoctor/internal/audit"
	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/audit/views"
	"hudidoctor/internal/render"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage/drivers"
	"hudidoctor/sinks"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List past audits",
		Long: `List past audits, newest first: a row for each run, or with --job-id or --table a row for each table of a run.

With --report, print the whole report that one of those rows stands for.`,
		Example: `  hudi-doctor history --job nightly
  hudi-doctor history --table sales.orders
  hudi-doctor history --job-id job_nightly_1798185600000 --format json
  hudi-doctor history --report task_nightly_1798185600000_17`,
		Args: arguments(),
	}
	var q history.Query
	flags, format := cmd.Flags(), addFormat(cmd, "text", "json", "csv", "html")
	flags.StringVar(&q.JobName, "job", "", "only the runs of the job of this `NAME`; without job files it is audit")
	flags.StringVar(&q.JobID, "job-id", "", "only the run with this `ID`")
	flags.StringVar(&q.Table, "table", "", "only the `TABLE` with this path, name or database.name")
	flags.IntVar(&q.Limit, "limit", 20, "list the newest `N` runs; 0 lists all")
	url := flags.String("history", "", historyHelp)
	jobs := flags.String("jobs", "", "read the history that the job folder `DIR` names")
	task := flags.String("report", "", "print the report of the task with this `ID`")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *task != "" && *format == "csv" || *task == "" && *format == "html" {
			return settings.Errorf("a list is text, json or csv, and a report is text, json or html")
		}
		store, err := openToRead(cmd, *url, *jobs)
		if errors.Is(err, history.ErrNoHistory) && *url+*task == "" {
			return listRuns(cmd, []execution.Job{}, q, *format)
		} else if err != nil {
			return err
		}
		defer store.Close()
		if *task != "" {
			masked, err := store.Report(cmd.Context(), strings.TrimSpace(*task))
			if err != nil {
				return err
			}
			return sinks.Render(cmd.OutOrStdout(), masked, sinks.Format(*format))
		}
		if at, err := drivers.Parse(strings.TrimSuffix(strings.TrimRight(q.Table, "/"), "/.hoodie")); err == nil {
			q.Path = at.String()
		}
		q.Tasks = q.JobID != "" || q.Table != "" || *format == "json"
		runs, err := store.Runs(cmd.Context(), q)
		if err != nil {
			return err
		}
		return listRuns(cmd, runs, q, *format)
	}
	return cmd
}

func openToRead(cmd *cobra.Command, url, jobs string) (*history.Store, error) {
	folder := &jobfile.Folder{}
	if jobs != "" {
		var err error
		if folder, err = jobfile.Load(jobs); err != nil {
			return nil, settings.Errorf("%w", err)
		}
	}
	source, err := audit.HistorySource(url, folder.Root)
	if err != nil {
		return nil, err
	}
	source.Existing = true
	return history.Open(cmd.Context(), source)
}

func listRuns(cmd *cobra.Command, runs []execution.Job, q history.Query, format string) error {
	if len(runs) == 0 {
		tell(cmd, "The history has no such run.")
		if format == "text" {
			return nil
		}
	}
	return views.History(cmd.OutOrStdout(), runs, q.JobID != "" || q.Table != "", format, render.StyleOf(cmd.OutOrStdout()))
}
