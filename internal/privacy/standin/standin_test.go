package standin

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

func TestStandInsDependOnKeyKindAndName(t *testing.T) {
	n := New([]byte("a key"))
	price := n.Of("col", "price")
	if !regexp.MustCompile(`^col_[a-z2-7]{12}$`).MatchString(price) || New([]byte("a key")).Of("col", "price") != price {
		t.Fatalf("price is %s", price)
	}
	for _, other := range []string{New([]byte("another")).Of("col", "price"), n.Of("part", "price"), n.Of("col", "prices")} {
		if strings.HasSuffix(other, price[4:]) {
			t.Errorf("%s is like %s", other, price)
		}
	}
	if a, b := n.Of("col", "Price"), n.Of("col", "PRICE"); a == price || a == b || !strings.EqualFold(a, price) ||
		!strings.EqualFold(b, price) {
		t.Errorf("the spellings of %s are %s and %s", price, a, b)
	}
}

func TestTheMapOfManyNamesIsBounded(t *testing.T) {
	n := New(nil)
	for i := range manyNames {
		n.OneOfMany("file", strconv.Itoa(i))
	}
	if n.OneOfMany("file", "last") != New(nil).Of("file", "last") || n.unsaved[n.Of("part", "oslo")] != "oslo" ||
		len(n.unsaved) != manyNames+1 {
		t.Errorf("the map has %d names", len(n.unsaved))
	}
}

func newPlaces(t *testing.T, saving bool) Places {
	t.Helper()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	table, err := drivers.Parse(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return Places{Opener: drivers.New(storage.Options{}), Table: table, Folder: new(table.Join("report")), Saving: saving,
		Limit: context.WithCancel}
}

func TestEachRunAddsToTheMap(t *testing.T) {
	for _, saving := range []bool{true, false} {
		p := newPlaces(t, saving)
		var text string
		for _, name := range []string{"Oslo", "lima"} {
			n := Open(t.Context(), p)
			text += n.Of("part", name) + "/" + strings.Replace(n.Of("id", name), "_", "-", 1) + "_0 "
			if err := n.Save(t.Context(), p); err != nil {
				t.Fatal(err)
			}
		}
		known, err := Known(t.Context(), p)
		if got, found := known.Reveal(text + "part_aaaaaaaaaaaa"); err != nil || !found || got != "Oslo/Oslo_0 lima/lima_0 part_aaaaaaaaaaaa" {
			t.Errorf("saving %t: %q, %v", saving, got, err)
		}
		if _, err := os.Stat(p.Folder.Join(keyFile).String()); (err == nil) != saving {
			t.Errorf("saving %t: the key in the table: %v", saving, err)
		}
	}
}

func TestRunsThatStartTogetherAgree(t *testing.T) {
	p := newPlaces(t, false)
	got := make([]string, 8)
	var runs sync.WaitGroup
	for i := range got {
		runs.Go(func() { got[i] = Open(t.Context(), p).Of("part", "oslo") })
	}
	runs.Wait()
	if strings.Join(got, "") != strings.Repeat(got[0], len(got)) {
		t.Errorf("got %q", got)
	}
}

func TestADamagedKeyIsNeitherUsedNorReplaced(t *testing.T) {
	p := newPlaces(t, true)
	path := filepath.Join(p.Folder.String(), keyFile)
	if err := os.CopyFS(p.Folder.String(), fstest.MapFS{keyFile: {Data: []byte("00\n")}}); err != nil {
		t.Fatal(err)
	}
	first := Open(t.Context(), p)
	standIn := first.Of("part", "oslo")
	if err := first.Save(t.Context(), p); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadFile(path); string(left) != "00\n" || standIn == New([]byte{0}).Of("part", "oslo") ||
		Open(t.Context(), p).Of("part", "oslo") != standIn {
		t.Errorf("the key is %q, and the state folder does not take its place", left)
	}
}

func TestOrderedStandInsAreSavedOnce(t *testing.T) {
	p := newPlaces(t, true)
	var text string
	for _, days := range [][]string{{"01", "03"}, {"01", "02"}} {
		n := Open(t.Context(), p)
		for _, day := range days {
			text += n.InOrder(0, "2026") + "/" + n.InOrder(1, day) + " "
		}
		if unsaved := n.Unsaved(); len(unsaved) != 3 {
			t.Errorf("before saving, %v are unsaved", unsaved)
		}
		if err := n.Save(t.Context(), p); err != nil || len(n.Unsaved()) > 0 {
			t.Fatalf("after saving, %v are unsaved: %v", n.Unsaved(), err)
		}
	}
	known, err := Known(t.Context(), p)
	if got, _ := known.Reveal(text); err != nil || len(known) != 4 || got != "2026/01 2026/03 2026/01 2026/02 " {
		t.Errorf("%q by %v: %v", got, known, err)
	}
}
