package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"hudidoctor/internal/demo"
	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/settings"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Report on a small built-in table that has real problems",
		Long: `Unpack a small table that real Hudi wrote into a temporary folder, and report on it as of its last write.
The table stays there, so that you can try the other commands on it, unless you give --no-save.`,
		Example: `  hudi-doctor demo
  hudi-doctor demo --format html > report.html`,
		Args:              arguments(),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	r := newReportRun(cmd, inGroups(settings.Reading, settings.Judging, settings.Saving, settings.Privacy))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir, err := os.MkdirTemp("", "hudi-doctor-demo-")
		if err != nil {
			return fmt.Errorf("cannot unpack the demo table: %w", err)
		}
		if *r.noSave {
			defer os.RemoveAll(dir)
		}
		table := filepath.Join(dir, "table")
		asOf, err := demo.Unpack(table)
		if err != nil {
			return fmt.Errorf("cannot unpack the demo table: %w", err)
		}
		if _, given := r.options.Settings["as.of"]; !given {
			r.options.Settings["as.of"] = asOf.Format(time.RFC3339)
		}
		return r.run(cmd, pipeline.Path(table))
	}
	return cmd
}
