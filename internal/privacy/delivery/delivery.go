// Package delivery says where a masked report is to be saved, and with which other files. It holds no storage client.
package delivery

import (
	"context"
	"io"
	"time"

	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
)

// Plan says where a report is saved unless another place is named.
type Plan struct {
	Settings *settings.Settings
	Table    storage.Location
	Out      *storage.Location // the place that the settings name, if any
	Folder   *storage.Location // the table's report folder; nil for a bundle or a copy, which is never written to

	TimeLeft *time.Duration // of the timeout, when the report was complete; nil without a timeout
	OptIn    bool           // the command saves only when asked to, so it has no --no-save to suggest

	Attachments []Attachment
	Omissions   []string // a warning for each attachment that could not be made
}

// Attachment is a masked file that is saved beside the JSON.
type Attachment struct {
	What    string // such as "bundle"
	Suffix  string // follows the report's name
	Write   func(context.Context, io.Writer) error
	Warning string // for whoever is about to share it
}
