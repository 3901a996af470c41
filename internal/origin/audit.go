package origin

import (
	"hudidoctor/internal/privacy/standin"
	"hudidoctor/internal/storage/drivers"
)

// Audit is what the reports of one job of an audit share.
type Audit struct {
	// Opener holds the one cap on requests in flight.
	Opener *drivers.Opener
	// Settings are by name, and Writer is the writer's config. Neither is changed.
	Settings, Writer map[string]string
	// Bundle asks for a bundle even if the report is not to be saved.
	Bundle bool
	// StandIns, if set, are those of the one table that this copy is for. Whoever set them saves them.
	StandIns *standin.Names
}
