package shape

import "testing"

func TestOf(t *testing.T) {
	for text, want := range map[string]string{
		"":                "",
		"ann.lee@x.io":    "aaa.aaa@a.aa",
		"Order 47/11":     "Aaaaa 99/99",
		"Жук-東京-٤٢-½":     "Aaa-aa-99-9",
		"e\u0301😀€\u202e": "aa???",
		"\x1b[0m\n\xff":   "?[9a??",
	} {
		if got := Of(text); got != want || Of(got) != got {
			t.Errorf("Of(%q) = %q, want %q", text, got, want)
		}
	}
}
