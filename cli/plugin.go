package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hudidoctor/internal/inside"
	"hudidoctor/internal/origin"
	"hudidoctor/internal/pipeline/handover"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
	"hudidoctor/masking"
	"hudidoctor/reporter"
	"hudidoctor/reporter/report"
	"hudidoctor/sinks"
)

// pluginCommand is what the plugin's jar runs after a commit or a failed write.
func pluginCommand() *cobra.Command {
	return &cobra.Command{
		Use: "plugin", Hidden: true, Args: arguments(),
		Short: "Report on a commit or a failed write, for the plugin's jar",
		Long: `The plugin's jar runs this command after a commit or a failed write, and talks to it through pipes.
It is not for use by hand: add the jar to the job that writes.`,
		Example: `  spark-submit --jars hudi-spark3.5-bundle.jar,hudi-doctor-plugin.jar \
    --conf spark.plugins=hudidoctor.DoctorPlugin job.py`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			started := time.Now()
			ctx, stop := context.WithCancel(cmd.Context())
			defer stop()
			session, err := handover.Open(cmd.InOrStdin(), cmd.OutOrStdout())
			if err != nil {
				return err
			}
			abort := func(reason error) {
				tell(cmd, reason.Error())
				os.Exit(exitNoReport)
			}
			if err := cmp.Or(session.CheckNames(), session.Limit(ctx, abort), session.S3A.UseCredentials()); err != nil {
				return err
			}
			masked, err := reporter.AfterWrite(ctx, session)
			if err != nil {
				return err
			}
			logVerdict(session, masked.Data())
			if !masked.Origin(inside.Only{}).Settings.Save {
				return nil
			}
			return saveForPlugin(ctx, session, masked, started.Add(time.Duration(session.TimeLeftMs)*time.Millisecond))
		},
	}
}

// logVerdict gives the writer's log enough to act on, since that may outlive the report.
func logVerdict(s *handover.Session, r *report.Report) {
	log, event := s.Info, "a commit"
	if r.Trigger == report.TriggerFailure {
		event = "a failed write"
	}
	if r.Status != report.StatusHealthy || r.Trigger == report.TriggerFailure {
		log = s.Warn
	}
	log(fmt.Sprintf("%s after %s: %s", r.Table.Name, event, r.Status))
	for _, f := range r.Findings {
		log(fmt.Sprintf("%s: %s %s: %s", r.Table.Name, f.Severity, f.ID, f.Summary))
	}
	if problems := r.Collection.Problems; len(problems) > 0 {
		log(fmt.Sprintf("%s: not read: %s: %s", r.Table.Name, problems[0].Source, problems[0].Reason))
	}
}

// saveForPlugin falls back on the folder that the jar names, and never on the writer's current one. The table
// gets two thirds of the time until the jar kills the binary, so that a store that hangs leaves some for that.
func saveForPlugin(ctx context.Context, s *handover.Session, masked masking.Report, killed time.Time) error {
	first, stop := storage.WithLimit(ctx, time.Now(), time.Until(killed)*2/3)
	defer stop()
	from, log := masked.Origin(inside.Only{}), s.Info
	if masked.Data().Status != report.StatusHealthy {
		log = s.Warn
	}
	if from.Out == nil {
		from.Out = from.Folder
	}
	var saved sinks.Saved
	err := errors.New("there is no table to keep the report in")
	if from.Out != nil {
		saved, err = sinks.Save(first, masked, "")
	}
	if err == nil && from.Folder != nil && *from.Out == *from.Folder {
		if folder, err := from.Opener.DestinationFor(first, *from.Folder, from.Table); err == nil {
			_ = folder.Create(first, origin.PluginMarker, nil) // it is there from the second report on
		}
	}
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "; ") // its advice is about flags
		s.Warn(fmt.Sprintf("%s: %s, so it goes to the writer's disk", masked.Data().Table.Name, reason))
		saved, err = saveLocally(ctx, masked, s.LocalDir)
		log = s.Warn
	}
	for _, warning := range saved.Warnings {
		s.Warn(warning)
	}
	if len(saved.Paths) > 0 {
		log("saved " + strings.Join(saved.Paths, ", "))
	}
	return err
}

// saveLocally makes the folder for the writer alone, unless it is in a table, which Save refuses.
func saveLocally(ctx context.Context, masked masking.Report, dir string) (sinks.Saved, error) {
	if at, err := drivers.Parse(dir); err == nil && at.IsLocal() && !masked.Origin(inside.Only{}).Intrudes(ctx, at) {
		if err := os.MkdirAll(at.String(), 0o700); err != nil {
			return sinks.Saved{}, err
		}
	}
	return sinks.Save(ctx, masked, dir)
}
