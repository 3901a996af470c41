package cli_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/reporter/report"
)

// lister is a tool's order of paths, and its line for one.
type lister struct {
	order func(a, b string) int
	line  func(name string, size int64, at time.Time) string
}

func byElements(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) }

func inventoryLine(name string, size int64, at time.Time) string {
	key := strings.ReplaceAll(url.QueryEscape("wh/t/"+name), "%2F", "/")
	return fmt.Sprintf(`"lake","%s","%d","%s"`, key, size, at.Format("2006-01-02T15:04:05.000Z"))
}

var listers = map[string]lister{
	"aws": {strings.Compare, func(name string, size int64, at time.Time) string {
		return fmt.Sprintf("%s %10d wh/t/%s", at.Format(time.DateTime), size, name)
	}},
	"inventory": {strings.Compare, inventoryLine},
	"hadoop": {byElements, func(name string, size int64, at time.Time) string {
		return fmt.Sprintf("-rw-r--r--   3 hive hadoop %10d %s /wh/t/%s", size, at.Format("2006-01-02 15:04"), name)
	}},
	"gsutil": {
		func(a, b string) int {
			return byElements(path.Dir("/"+a)+"/\x00"+path.Base(a), path.Dir("/"+b)+"/\x00"+path.Base(b))
		},
		func(name string, size int64, at time.Time) string {
			return fmt.Sprintf("%10d  %s  gs://lake/t/%s", size, at.Format(time.RFC3339), name)
		},
	},
	"find": {func(a, b string) int { return byElements(b, a) }, func(name string, size int64, at time.Time) string {
		return fmt.Sprintf("/wh/t/%s\t%s\t%d", name, at.Format(time.RFC3339), size)
	}},
}

func healthyCopy(t *testing.T, name string) copiedTable {
	t.Helper()
	cases := fixture.Cases[label](t, "labels.json")
	at := slices.IndexFunc(cases, func(c fixture.Case[label]) bool { return c.Name == "testdata/"+name })
	c := copiedTable{dir: fixture.Unzip(t, cases[at].Zip), label: cases[at].Want}
	c.files = stored(t, c.dir)
	for name := range c.files {
		c.names = append(c.names, name)
	}
	slices.Sort(c.names)
	return c
}

func (c copiedTable) reportOnListing(t *testing.T, sent, text string) *report.Report {
	t.Helper()
	return c.report(t, sent, "--listing-file", write(t, filepath.Join(t.TempDir(), "files"), text))
}

func TestAListingCutShortIsNotLostFiles(t *testing.T) {
	for _, name := range []string{"cow_v6", "mor_v9"} {
		for tool, lists := range listers {
			t.Run(name+"/"+tool, func(t *testing.T) {
				t.Parallel()
				c := healthyCopy(t, name)
				slices.SortFunc(c.names, lists.order)
				sent, text := c.fetched(t), c.listed("", lists.line)
				whole := c.reportOnListing(t, sent, strings.TrimSuffix(text, "\n"))
				if whole.Status != report.StatusHealthy {
					t.Fatalf("the whole listing is %s: %+v", whole.Status, whole.Collection)
				}
				for end := len(text) - 3; end > len(text)/4; end -= len(text) / 13 {
					for _, cut := range []string{text[:end], text[:strings.LastIndexByte(text[:end], '\n')+1]} {
						r := c.reportOnListing(t, sent, cut)
						if len(alarms(r)) > 0 || r.Complete && r.DataInfo.Live != whole.DataInfo.Live {
							t.Errorf("cut after %q: %s, with %q", cut[len(cut)-90:], r.Status, verdicts(r))
						}
					}
				}
			})
		}
	}
}

func TestAListingStillShowsLostFiles(t *testing.T) {
	for tool, lists := range listers {
		c := healthyCopy(t, "cow_v6")
		slices.SortFunc(c.names, lists.order)
		data := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool { return name[0] == '.' || path.Ext(name) != ".parquet" })
		c.names = slices.DeleteFunc(c.names, func(name string) bool { return path.Dir(name) == path.Dir(data[0]) && slices.Contains(data, name) })
		r := c.reportOnListing(t, c.fetched(t), c.listed("", lists.line))
		expectAlarms(t, r, []string{"missing-data-file"}, nil)
		if !r.Complete {
			t.Errorf("%s: %+v", tool, r.Collection.Problems)
		}
	}
}

func TestAToolsTotalShowsThatTheListingIsWhole(t *testing.T) {
	c := healthyCopy(t, "cow_v6")
	last := path.Dir(c.names[len(c.names)-1])
	c.names = slices.DeleteFunc(c.names, func(name string) bool { return path.Dir(name) == last })
	r := c.reportOnListing(t, c.fetched(t), c.listed("", listers["aws"].line)+"\nTotal Objects: 99\n   Total Size: 999\n")
	expectAlarms(t, r, []string{"missing-data-file"}, nil)
}

func TestAPartOfAnInventoryInNoOrder(t *testing.T) {
	c := healthyCopy(t, "odd_partitions_v9")
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(c.names), func(i, j int) { c.names[i], c.names[j] = c.names[j], c.names[i] })
	sent := c.fetched(t)
	if r := c.reportOnListing(t, sent, c.listed("", inventoryLine)); r.Status != report.StatusHealthy {
		t.Errorf("all of it is %s: %q", r.Status, verdicts(r))
	}
	c.names = c.names[:len(c.names)/2]
	if r := c.reportOnListing(t, sent, c.listed("", inventoryLine)); r.Status != report.StatusIncomplete {
		t.Errorf("half of it is %s: %q", r.Status, verdicts(r))
	}
}

func TestAFileCopiedInPartIsNotDamaged(t *testing.T) {
	c := healthyCopy(t, "cow_v6")
	for _, pattern := range []string{"*.commit", "hoodie.properties"} {
		for _, size := range []int64{0, 60} {
			sent := c.fetched(t)
			if err := os.Truncate(newestMatch(t, filepath.Join(sent, ".hoodie"), pattern), size); err != nil {
				t.Fatal(err)
			}
			if r := c.reportOnListing(t, sent, c.listed("", inventoryLine)); r.Status != report.StatusIncomplete {
				t.Errorf("%d bytes of %s: %s, with %q", size, pattern, r.Status, verdicts(r))
			}
		}
	}
}
