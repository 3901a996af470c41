package known

import (
	"slices"
	"strconv"
	"testing"
)

// withTable puts a table of the given entries in the place of the generated one.
func withTable(t *testing.T, entries []Hash) {
	t.Helper()
	generated := table
	t.Cleanup(func() { table = generated })
	table = string(Encode(entries))
}

func TestATableHoldsWhatWasPutInAndNoMore(t *testing.T) {
	const n = 200_000
	var entries []Hash
	for i := range n {
		entries = append(entries, Word.Hash(strconv.Itoa(i)))
	}
	withTable(t, entries)
	for i := range n {
		if text := strconv.Itoa(i); !Word.Has(text) || Key.Has(text) || Word.Has(text+"x") {
			t.Fatalf("%s is told wrongly", text)
		}
	}
}

func TestFindKnowsWhatLearnWasGiven(t *testing.T) {
	withTable(t, slices.Concat(
		Learn([]string{"Could not open ", " at ", "north", ", tries = " + IntValue}),
		Learn([]string{"Wanted " + AnyValue + ", saw " + AnyValue}),
		Learn([]string{"The cache is full. Give it more room, or empty it"}),
		Learn([]string{"Jane Doe"}), Learn([]string{"fileId="}),
	))
	for message, want := range map[string][]string{
		"Could not open ann at north, tries = 3": {"Could not open", "at", "tries#"},
		"Could  not\nopen":                       {"Could  not\nopen"},
		"ann at north, tries = 3":                nil,
		"Wanted ann, saw bob":                    {"Wanted", "saw"},
		"He Wanted ann, saw bob":                 nil,
		"Give it more room, or else":             {"Give it more room"},
		"Could not open.doors for Jane Doe":      nil,
		"fileId=7, fileId":                       {"fileId"},
	} {
		var got []string
		for _, f := range Find(message, func(Fixed) bool { return true }) {
			text := message[f.Start:f.End]
			if f.BeforeInt {
				text += "#"
			}
			got = append(got, text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q has %q", message, got)
		}
	}
}

func TestTheTableIsSmall(t *testing.T) {
	if len(table) > 4_000_000 {
		t.Errorf("the table takes %d bytes: leave out more jars in scripts/known", len(table))
	}
}
