package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/render"
	"hudidoctor/internal/settings"
)

func namesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "names TABLE [TEXT...]",
		Short: "Look up the names behind a table's stand-ins",
		Long: `Print each TEXT with the table's real names in place of its stand-ins. With no TEXT, list them all.

The map is in the table's report folder, or in the state folder of whoever made the report. It is never in a bundle.`,
		Example: `  hudi-doctor names s3://lake/trips part_k3v7w2qhm5xa
  hudi-doctor names s3://lake/trips "col_a2b3c4d5e6f7=part_k3v7w2qhm5xa has 9,000 small files"`,
		Args: func(cmd *cobra.Command, args []string) error {
			return arguments("TABLE")(cmd, args[:min(len(args), 1)])
		},
	}
	options := addSettings(cmd, inGroups(settings.Access))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		known, err := pipeline.StandIns(cmd.Context(), pipeline.Path(args[0]), *options)
		if err != nil {
			return err
		}
		if len(known) == 0 {
			return errors.New("no stand-ins are kept for this table: name it as the report did, on the machine that made the report")
		}
		if len(args) == 1 {
			for _, standIn := range slices.Sorted(maps.Keys(known)) {
				fmt.Fprintf(cmd.OutOrStdout(), "%s\t%s\n", render.Safe(standIn), render.Safe(known[standIn]))
			}
		}
		for _, text := range args[1:] {
			revealed, found := known.Reveal(text)
			if !found {
				return fmt.Errorf("%q holds no stand-in of this table", text)
			}
			fmt.Fprintln(cmd.OutOrStdout(), render.Safe(revealed))
		}
		return nil
	}
	return cmd
}
