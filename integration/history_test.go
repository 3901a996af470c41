//go:build integration

package integration

import (
	"testing"

	"hudidoctor/internal/testutil/historytest"
)

func TestHistoryInMariaDB(t *testing.T) {
	server := startMariaDB(t)
	t.Run("suite", func(t *testing.T) { historytest.Run(t, server.Fresh) })
}
