package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/render"
	"hudidoctor/internal/render/diff"
	"hudidoctor/internal/settings"
	"hudidoctor/masking"
	"hudidoctor/reporter/report"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say what changed between two reports",
		Long: `Say what changed between two reports: findings, size, write time and configs.

OLD and NEW are each a saved JSON report, a bundle, or a table, which is read as it is now. Nothing is saved.`,
		Example: `  hudi-doctor diff last-week.json today.json
  hudi-doctor diff last-week.json s3://lake/trips
  hudi-doctor diff before.zip after.zip --format json`,
		Args: arguments("OLD", "NEW"),
	}
	options := addSettings(cmd, func(d settings.Definition) bool {
		return d.Group == settings.Access || d.Name == "timeout" || d.Name == "as.of" || d.Name == "include.sample.keys"
	})
	format := addFormat(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Settings["save"] = "false"
		var reports [2]*report.Report
		for i, side := range []string{"OLD", "NEW"} {
			masked, err := reportToCompare(cmd, args[i], *options)
			if err != nil {
				return fmt.Errorf("%s: %w", side, err)
			}
			reports[i] = masked.Data()
		}
		return render.Diff(cmd.OutOrStdout(), diff.Reports(reports[0], reports[1]), *format, render.StyleOf(cmd.OutOrStdout()))
	}
	return cmd
}

func reportToCompare(cmd *cobra.Command, place string, options pipeline.Options) (masking.Report, error) {
	saved, isSaved, err := openSaved(cmd.Context(), place, options.Settings)
	switch {
	case err != nil:
		return masking.Report{}, err
	case isSaved:
		defer saved.Close()
		return masking.Load(saved)
	}
	defer showProgress(cmd, &options).clear()
	result, err := pipeline.Run(cmd.Context(), pipeline.Path(place), pipeline.Manual(options))
	return result.Report(), err
}
