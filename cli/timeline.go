package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/render"
	"hudidoctor/internal/settings"
)

func timelineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "timeline TABLE",
		Short: "List a table's actions, active and archived",
		Long:  "List a table's actions, active and archived, oldest first. It reads no data files and saves nothing.",
		Example: `  hudi-doctor timeline /data/lake/trips --limit 20
  hudi-doctor timeline s3://lake/trips --since 6h
  hudi-doctor timeline s3://lake/trips --metadata-table --format csv`,
		Args: arguments("TABLE"),
	}
	var query settings.TimelineQuery
	options := addSettings(cmd, func(d settings.Definition) bool { return d.Group == settings.Access || d.Name == "timeout" })
	format := addFormat(cmd, "text", "json", "csv")
	since := cmd.Flags().String("since", "", "start at `WHEN`: an instant, a day or a time (in UTC unless it has a zone), "+
		"seconds since 1970, or an age such as 6h")
	limit := cmd.Flags().Uint("limit", 0, "show only the newest `N` actions")
	cmd.Flags().BoolVar(&query.MetadataTable, "metadata-table", false, "show the timeline of the table's metadata table")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		query.Limit = int(*limit)
		if *since != "" {
			if err := query.SetSince(strings.TrimSpace(*since)); err != nil {
				return err
			}
		}
		bar := showProgress(cmd, options)
		masked, err := pipeline.Timeline(cmd.Context(), pipeline.Path(args[0]), *options, query)
		bar.clear()
		if err != nil {
			return err
		}
		for _, p := range masked.Data().Collection.Problems {
			tell(cmd, strings.TrimSpace("Not read: "+p.Source+" "+p.Path)+": "+p.Reason+".")
		}
		return render.Timeline(cmd.OutOrStdout(), masked.Data().MetaInfo.Actions, *format, render.StyleOf(cmd.OutOrStdout()))
	}
	return cmd
}
