package cron

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // containers and Windows have none
)

var (
	fixedZone = regexp.MustCompile(`^(?i:GMT|UTC)?([+-])(0?\d|1[0-8])(?::?([0-5]\d))?$`)
	zoneWord  = regexp.MustCompile(`[a-z]+`)
)

// Zone returns the time zone of a name such as Europe/Berlin, or of an offset as Java spells it, such as GMT+8 or
// -03:30. With no name it is this machine's.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		return time.Local, nil
	}
	if m := fixedZone.FindStringSubmatch(name); m != nil {
		hours, _ := strconv.Atoi(m[1] + m[2])
		minutes, _ := strconv.Atoi(m[1] + "0" + m[3])
		return time.FixedZone(name, hours*3600+minutes*60), nil
	}
	titled := zoneWord.ReplaceAllStringFunc(strings.ToLower(name), func(word string) string { return strings.ToUpper(word[:1]) + word[1:] })
	for _, spelling := range []string{name, titled, strings.ToUpper(name)} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("%q is not a time zone such as Europe/Berlin, UTC or GMT+8", name)
}
