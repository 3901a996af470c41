// Package origin carries, beside a masked report, what saving it needs: the real place that it came from.
package origin

import (
	"context"
	"io"
	"time"

	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// Origin says where a report is saved unless another place is named.
type Origin struct {
	Settings *settings.Settings
	Opener   *drivers.Opener
	Table    storage.Location
	Out      *storage.Location // the place that the settings name, if any
	Folder   *storage.Location // the table's report folder; nil for a bundle or a copy, which is never written to

	TimeLeft *time.Duration // of the timeout, when the report had been made; nil without one

	Attachments []Attachment
	Omissions   []string // a warning for each attachment that could not be made
}

// Intrudes reports whether saving at a place would change this table or another outside its report folder.
func (o *Origin) Intrudes(ctx context.Context, at storage.Location) bool {
	switch {
	case o.Folder != nil && at.Within(*o.Folder):
		return false
	case o.Folder != nil && at.Within(o.Table):
		return true
	}
	return o.Opener.InTable(ctx, at)
}

// Attachment is a masked file that is saved beside the JSON.
type Attachment struct {
	What    string // such as "bundle"
	Suffix  string // follows the report's name
	Write   func(context.Context, io.Writer) error
	Warning string // for whoever is about to share it
}
