package policy

import (
	"strings"
	"testing"
)

func TestScrubberKnowsTheSecretsOfAConfig(t *testing.T) {
	var got strings.Builder
	err := Scrubber(map[string]string{"db.password": " hunter2 ", "db.name": "denied"}).Copy(&got, strings.NewReader("denied for hunter2."))
	if err != nil || got.String() != "denied for <masked>." {
		t.Errorf("got %q, %v", got.String(), err)
	}
}
