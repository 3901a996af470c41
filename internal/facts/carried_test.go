package facts

import (
	"encoding/json"
	"testing"
)

func TestACopyOfHoodieAloneIsKnownInAnyReleasesBundle(t *testing.T) {
	for problem, want := range map[string]ProblemCode{
		`{"reason":"there are no data files beside .hoodie; if this is a copy of that folder alone, add --listing-file"}`: ProblemNoDataFiles,

		`{"reason":"in other words","code":"no-data-files"}`: ProblemNoDataFiles,
		`{"reason":"in other words","code":"unknown"}`:       "",
	} {
		var c Carried
		if err := json.Unmarshal([]byte(`{"problems":[`+problem+`]}`), &c); err != nil {
			t.Fatal(err)
		}
		got := Collection{Problems: c.CodedProblems()}
		if got.Problems[0].Code != want || got.OnlyMeta() != (want != "") {
			t.Errorf("%s gave %+v", problem, got.Problems)
		}
	}
}
