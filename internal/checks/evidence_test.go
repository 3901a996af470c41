package checks_test

import (
	"reflect"
	"regexp"
	"testing"
	"time"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/checks/check"
)

func TestUnitsBecomeTheEndsOfKeys(t *testing.T) {
	got := check.Plain(check.Evidence{
		"age": 90 * time.Second, "log_bytes": check.Bytes(7), "files": 3, "worst": []check.Evidence{{"gc": check.Share(0.25)}},
	})
	want := check.Evidence{"age_seconds": int64(90), "log_bytes": int64(7), "files": 3, "worst": []check.Evidence{{"gc_share": 0.25}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEveryMeasureCarriesItsUnit(t *testing.T) {
	unitInKey, measures := regexp.MustCompile(`(bytes|share|seconds)$`), 0
	var inspect func(id string, e check.Evidence)
	inspect = func(id string, e check.Evidence) {
		for key, value := range e {
			switch value := value.(type) {
			case check.Bytes, check.Share, time.Duration:
				measures++
			case []check.Evidence:
				for _, row := range value {
					inspect(id, row)
				}
			default:
				if unitInKey.MatchString(string(key)) {
					t.Errorf("%s: %s is a bare %T", id, key, value)
				}
			}
		}
	}
	for _, s := range stories {
		known := s.facts()
		for _, c := range checks.All {
			table := check.Table{Table: known, Limits: c.Defaults()}
			if c.Requires.Missing(table) != nil {
				continue
			}
			if f := c.Run(table).Finding; f != nil {
				inspect(c.ID, f.Evidence)
			}
		}
	}
	if measures == 0 {
		t.Error("no finding measured anything, so this proves nothing")
	}
}
