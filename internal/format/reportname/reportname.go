// Package reportname has the rules for the names of the files in a report folder.
package reportname

import (
	"strings"

	"hudidoctor/internal/format/text"
)

const (
	// FailedSuffix ends the name of a report on a failed write.
	FailedSuffix = ".failed"

	// PluginMarker is an empty file in a report folder that the plugin has saved in. Without it, no saved report is read.
	PluginMarker = ".plugin"
)

// nameEnd is the attempt and isLocal that end a report's name.
var nameEnd = text.Pattern(`_[^_]*_(true|false)$`)

// Tagged returns a report's name with a tag on its application id, which tells it from another of that name.
func Tagged(name, tag string) string {
	end := len(strings.TrimSuffix(name, FailedSuffix))
	if found := nameEnd().FindStringIndex(name[:end]); found != nil {
		end = found[0]
	}
	return name[:end] + "-" + tag + name[end:]
}
