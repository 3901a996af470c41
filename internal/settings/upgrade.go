package settings

import (
	"fmt"
	"slices"
	"strings"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/hudi/options"
)

// parseUpgrade takes any release of a line that the table of options has.
func parseUpgrade(version string) (string, error) {
	version, err := parseRelease(version)
	if err != nil {
		return "", err
	}
	wanted, _ := hudi.ParseRelease(version)
	known := options.Releases()
	if !slices.ContainsFunc(known, func(release string) bool { line, _ := hudi.ParseRelease(release); return line == wanted }) {
		return "", fmt.Errorf("hudi-doctor knows nothing of Hudi %s, only of %s", wanted, strings.Join(known, ", "))
	}
	return version, nil
}

func (s *Settings) validateUpgrade() error {
	if s.UpgradeTo != "" && s.HudiVersion != "" && options.Older(s.UpgradeTo, s.HudiVersion) {
		return Errorf("--upgrade-to %s is older than --hudi-version %s, and a move to an older release is not checked",
			s.UpgradeTo, s.HudiVersion)
	}
	return nil
}
