package hudi

import (
	"strconv"
	"strings"
)

// Release is a line of Hudi releases, such as 0.14 or 1.1.
type Release struct{ Major, Minor int }

// firstWriters holds the first release to write each table version (HoodieTableVersion). Version 7 is only a step
// inside an upgrade to 1.0.
var firstWriters = [...]Release{{0, 5}, {0, 6}, {0, 9}, {0, 10}, {0, 11}, {0, 12}, {0, 14}, {1, 0}, {1, 0}, {1, 1}, {1, 3}}

// FirstWriter returns the oldest release that writes, and can read, a table version.
func FirstWriter(tableVersion int) Release {
	return firstWriters[max(0, min(tableVersion, len(firstWriters)-1))]
}

// ParseRelease reads the start of a version such as "0.14.1-amzn-0".
func ParseRelease(version string) (Release, bool) {
	first, rest, _ := strings.Cut(version, ".")
	second, _, _ := strings.Cut(rest, ".")
	major, err1 := strconv.Atoi(first)
	minor, err2 := strconv.Atoi(second)
	return Release{major, minor}, err1 == nil && err2 == nil
}

// AtLeast reports whether r is the given release or a later one.
func (r Release) AtLeast(major, minor int) bool {
	return r.Major > major || r.Major == major && r.Minor >= minor
}

// TableVersion returns the newest table version that the release knows.
func (r Release) TableVersion() int {
	version := 0
	for v, first := range firstWriters {
		if r.AtLeast(first.Major, first.Minor) {
			version = v
		}
	}
	return version
}

func (r Release) String() string { return strconv.Itoa(r.Major) + "." + strconv.Itoa(r.Minor) + ".x" }

// SafeValue implements safe.Value.
func (Release) SafeValue() {}
