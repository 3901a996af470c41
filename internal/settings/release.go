package settings

import (
	"errors"
	"strings"

	"hudidoctor/internal/format/text"
)

// releaseText allows for a vendor's ending, as in 0.14.1-amzn-0.
var releaseText = text.Pattern(`^(0\.[1-9]\d?|[1-9]\.\d{1,2})(\.\d{1,3})?([-.][A-Za-z][\w.-]{0,30})?$`)

func parseRelease(version string) (string, error) {
	version = strings.TrimLeft(version, "vV")
	if !releaseText().MatchString(version) {
		return "", errors.New("it is not a release of Hudi, such as 0.15.0 or 1.0.2")
	}
	return version, nil
}
