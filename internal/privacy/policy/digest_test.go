package policy

import (
	"strings"
	"testing"

	"hudidoctor/internal/facts/digest"
)

func TestADigestHasOnlyHudisOperations(t *testing.T) {
	summaries := []digest.Summary{{Operation: "UPSERT_PREPPED"}, {Operation: "PAYROLL"}}
	var out strings.Builder
	if err := (&Bundler{m: posting()}).Digest(&out, &digest.Bundled{Active: summaries, Archived: summaries}); err != nil {
		t.Fatal(err)
	}
	if text := out.String(); strings.Contains(text, "PAYROLL") || strings.Count(text, "UPSERT_PREPPED") != 2 {
		t.Errorf("the digest is %s", text)
	}
	if summaries[1].Operation != "PAYROLL" {
		t.Error("the owner's summary was changed")
	}
}
