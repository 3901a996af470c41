package facts

import "time"

// OriginPlugin is for a failure that the plugin saw, and the engine's own records do not show.
const OriginPlugin FailureOrigin = "plugin"

// PluginRecord is what the plugin saw in a writer: just now, or from its saved reports.
type PluginRecord struct {
	// Failure ended a write to the table. It may be nil.
	Failure *Failure

	// The rest is set only from saved reports.
	Writer       Writer
	Saved        time.Time // when Writer was recorded; zero if it was not
	TableVersion int       // at that time
}
