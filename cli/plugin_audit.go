package cli

import (
	"bufio"

	"github.com/spf13/cobra"

	"hudidoctor/internal/pipeline/handover"
)

// withSparkS3 lets audit reach S3 as Spark does when hudidoctor.AuditJob runs it, on the driver or an executor.
func withSparkS3(audit *cobra.Command) *cobra.Command {
	audit.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if !cmd.Flags().Changed("spark-driver") && !cmd.Flags().Changed("spark-worker") {
			return nil
		}
		in := bufio.NewReader(cmd.InOrStdin())
		cmd.SetIn(in)
		s3a, err := handover.ReadS3A(in)
		if err != nil {
			return err
		}
		return s3a.Conf().UseAsDefault()
	}
	return audit
}
