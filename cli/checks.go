package cli

import (
	"github.com/spf13/cobra"

	"hudidoctor/cli/internal/manual"
	"hudidoctor/internal/checks"
	"hudidoctor/internal/checks/check"
)

func checksCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "checks [ID]",
		Short: "List the checks, or explain one with its thresholds",
		Example: `  hudi-doctor checks
  hudi-doctor checks small-files`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return arguments("ID")(cmd, args)
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return checks.IDs(), cobra.ShellCompDirectiveNoFileComp
		},
	}
	format := addFormat(cmd, "text", "json", "markdown")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		shown := checks.All
		if len(args) == 1 {
			one, err := checks.Find(args[0])
			if err != nil {
				return err
			}
			shown = []*check.Check{one}
		}
		return manual.Checks(cmd.OutOrStdout(), shown, *format)
	}
	return cmd
}
