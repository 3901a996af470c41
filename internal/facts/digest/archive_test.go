package digest

import (
	"bytes"
	"testing"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/storage"
)

// An append or a merge carries a damaged record into a file that has not been read.
func TestARecordThatDoesNotDecodeIsReadAgainInEachFile(t *testing.T) {
	d, files := NewArchive(RecentActions), []storage.File{{Name: "a", Size: 1}, {Name: "b", Size: 1}}
	unread := map[string]bool{"1": true, "2": false}
	source := d.Begin(files[0])
	for instant, damaged := range unread {
		a := &facts.Action{Kind: facts.KindWrite, Unread: damaged}
		a.Instant = hudi.Instant{Time: instant, Action: hudi.ActionCommit, Began: hudi.ActionCommit}
		d.Add(source, 7, a, nil)
	}
	d.Begin(files[1])
	var stored bytes.Buffer
	if err := d.Encode(&stored, "x"); err != nil {
		t.Fatal(err)
	}
	d, err := DecodeArchive(&stored, "x")
	if err != nil {
		t.Fatal(err)
	}
	files[0].Size++
	d = d.Fit(files)
	source = d.Begin(files[0])
	for instant, damaged := range unread {
		if d.Knows(source, instant, hudi.ActionCommit, 7) == damaged {
			t.Errorf("instant %s is known: %t", instant, damaged)
		}
	}
	if !d.Confirmed() {
		t.Error("the whole archive has to be read again")
	}
}
