package listing

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/disk"
	"hudidoctor/internal/storage/storagetest"
)

func describe(t testing.TB, store storage.Store, skip ...string) string {
	var lines []string
	err := store.Walk(t.Context(), "", skip, func(folder storage.Folder) error {
		for _, f := range folder.Files {
			lines = append(lines, fmt.Sprintf("%s %d %s", storage.Join(folder.Path, f.Name), f.Size, f.ModTime.Format("2006-01-02T15:04")))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

const twoFiles = ".hoodie/hoodie.properties 12 2024-01-15T10:30\ncity=São Paulo, SP/a b.parquet 435136 2024-02-01T09:05"

var spellings = map[string]struct {
	text      string
	precision time.Duration
	zoned     bool
}{
	"HDFS": {`2024-02-02 08:00:00,123 WARN util.NativeCodeLoader: Unable to load native-hadoop library, using builtin-java classes
Found 2 items
drwxr-xr-x   - hive Domain Users          0 2024-01-15 10:30 /data/t/.hoodie
-rw-r--r--+  3 hive Domain Users         12 2024-01-15 10:30 /data/t/.hoodie/hoodie.properties
ls: File /data/t/.hoodie/.temp/1 does not exist.
drwxrwxrwt   - hive Domain Users          0 2024-02-01 09:05 /data/t/city=São Paulo, SP
-rw-r--r--   3 hive Domain Users     435136 2024-02-01 09:05 /data/t/city=São Paulo, SP/a b.parquet
`, time.Minute, false},
	"ABFS, no owner": {`-rw-rw-rw-   1         12 2024-01-15 10:30 abfs://c@a.dfs.example/t/.hoodie/hoodie.properties
-rw-rw-rw-   1     435136 2024-02-01 09:05 abfs://c@a.dfs.example/t/city=São Paulo, SP/a b.parquet`, time.Minute, false},
	"gsutil": {`gs://b/t/:
         0  2024-01-15T10:30:00Z  gs://b/t/

gs://b/t/.hoodie/:
        12  2024-01-15T10:30:00Z  gs://b/t/.hoodie/hoodie.properties
    435136  2024-02-01T09:05:00Z  gs://b/t/city=São Paulo, SP/a b.parquet
TOTAL: 3 objects, 435148 bytes (424.95 KiB)`, time.Second, true},
	"aws, with a neighbour": {`2024-01-15 10:30:00         12 t/.hoodie/hoodie.properties
2024-01-15 10:30:00          0 t/.hoodie_$folder$
2024-02-01 09:05:00     435136 t/city=São Paulo, SP/a b.parquet
2024-02-01 09:05:00          7 t2/other

Total Objects: 4`, time.Second, false},
	"header": {`Files of t
Last Modified, Size (bytes), owner, Path, isDir
2024-01-15T12:30:00+02:00, 12, x, s3a://b/t/.hoodie/hoodie.properties, false
,,,,
, , x, s3a://b/t/empty, true
2024-02-01 09:05:00.250 UTC, "435,136", x, "s3a://b/t/city=São Paulo, SP/a b.parquet", false`, time.Millisecond, true},
	"find, with folders and no quotes": {`.,4096,1705314600.0000000000
./.hoodie,4096,1705314600.0000000000
./.hoodie/hoodie.properties,12,1705314600.0000000000
./city=São Paulo, SP/a b.parquet,435136,1706778300.0000000000`, time.Second, true},
	"tabs, path last": {"12\t1705314600000\tfile:/t/.hoodie/hoodie.properties\n435136\t1706778300000\tfile:/t/city=São Paulo, SP/a " +
		"b.parquet", time.Second, true},
	"Windows, day first": {`sep=;
C:\t\city=São Paulo, SP\a b.parquet;435.136;01/02/2024 09:05
C:\t\.hoodie\hoodie.properties;12;15/01/2024 10:30`, time.Minute, false},
	"S3 Inventory": {`"my.lake","t/","0","2024-01-15T10:30:00.000Z","d41d8cd9","STANDARD",""
"my.lake","t/.hoodie/hoodie.properties","12","2024-01-15T10:30:00.000Z","0cc175b9","STANDARD","COMPLETED"
"my.lake","t/city%3DS%C3%A3o+Paulo%2C+SP/a+b.parquet","435136","2024-02-01T09:05:00.000Z","92eb5ffe-2","STANDARD",""`, time.Second, true},
	"S3 Inventory of all versions": {`"lake","gone","v0","true","true","","2024-01-15T10:30:00.000Z"
"lake","t/.hoodie/hoodie.properties","","true","false","12","2024-01-15T10:30:00.000Z"
"lake","t/.hoodie/hoodie.properties","v1","false","false","99","2023-01-15T10:30:00.000Z"
"lake","t/cleaned.parquet","v3","true","true","","2024-01-15T10:30:00.000Z"
"lake","t/cleaned.parquet","v2","false","false","7","2023-01-15T10:30:00.000Z"
"lake","t%2Fcity%3DS%C3%A3o%20Paulo%2C%20SP%2Fa%20b.parquet","v4","true","false","435136","2024-02-01T09:05:00.000Z"`, time.Second, true},
	"a query of an S3 Inventory": {`bucket,key,is_latest,size,last_modified_date
lake,t/.hoodie/hoodie.properties,true,12,2024-01-15 10:30:00
lake,t/old.parquet,false,12,2024-01-15 10:30:00
lake,"t/city=São Paulo, SP/a b.parquet",true,435136,2024-02-01 09:05:00`, time.Second, false},
	"month first": {`"city=São Paulo, SP/a b.parquet",435136.0,2/1/24 9:05 AM
.hoodie/hoodie.properties,12,1/15/24 10:30 AM`, time.Minute, false},
}

func gzipped(text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestSpellings(t *testing.T) {
	for name, s := range spellings {
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s.text)
		for saved, text := range map[string]string{
			"LF": s.text, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(s.text, "\n", "\r\n"), "CR": strings.ReplaceAll(s.text, "\n", "\r"),
			"gzip": gzipped(s.text), "UTF-16": wide, "twice": s.text + "\n" + s.text[strings.Index(s.text, "\n")+1:],
		} {
			l, err := Parse(strings.NewReader(text))
			if err != nil {
				t.Errorf("%s, %s: %v", name, saved, err)
			} else if got := describe(t, Overlay(l.tree, nil)); got != twoFiles || l.Files != 2 || l.RootGuessed ||
				l.Precision != s.precision || l.ZoneKnown != s.zoned {
				t.Errorf("%s, %s: %+v\n%s", name, saved, l, got)
			}
		}
	}
}

func TestAPathThatIsNotUTF8IsRefused(t *testing.T) {
	_, err := Parse(strings.NewReader("path,size\np/a.parquet,1\ncity=S\xe3o/b.parquet,2\n"))
	if !errors.Is(err, errEncoding) || !strings.Contains(err.Error(), "line 3") {
		t.Errorf("got %v", err)
	}
}

func TestRoot(t *testing.T) {
	for paths, want := range map[string]string{
		"/w/t/.hoodie/metadata/.hoodie/x /w/t/p/f": ".hoodie/metadata/.hoodie/x p/f",
		"gs://b/t/p/f gs://b/t/q/g":                "p/f q/g",
		"/t/2024/01/f /t/2024/02/g":                "2024/01/f 2024/02/g",
		"/t//.hoodie/x /t//p/f":                    ".hoodie/x p/f",
		"/t/day=1/f":                               "day=1/f",
		"asia/india/f asia/japan/g":                "asia/india/f asia/japan/g",
	} {
		l, err := Parse(strings.NewReader(strings.ReplaceAll(paths, " ", ",1\n") + ",1"))
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Fields(strings.ReplaceAll(describe(t, Overlay(l.tree, nil)), " 1 0001-01-01T00:00", ""))
		if strings.Join(got, " ") != want || l.Precision != 0 || l.RootGuessed == strings.Contains(paths, ".hoodie") {
			t.Errorf("%s: got %s, %+v", paths, got, l)
		}
	}
}

func TestErrors(t *testing.T) {
	const file = "-rw-r--r-- 3 u g 12 2024-01-15 10:30 /secret/.hoodie/x\n"
	for text, want := range map[string]string{
		"":                                     "no files",
		"\n{\"secret\": 1}":                    "line 2: not a listing",
		strings.Repeat("x", 1<<17):             "line 1: not a listing",
		file + "ls: Permission denied: secret": "line 2: the tool",
		file + "Exception in thread \"main\" java.lang.OutOfMemoryError: secret": "line 2: the tool",
		"2024-01-15 10:30:00 1 secret\n\nRead timeout on endpoint URL: secret":   "line 3: the tool",
		"2024-01-15 10:30:00 1 secret\naws: [ERROR]: secret":                     "line 2: the tool",
		gzipped(strings.Repeat(file, 9))[:60]:                                    "gzip",
		file + file[:25] + "\n":                                                  "line 2: the line is cut",
		strings.Replace(file, "12", "1.2 M", 1):                                  "line 1: the size",
		"2024-01-15 10:30:00    1.2 MiB secret":                                  "line 1: the size",
		"d" + file[1:len(file)-3]:                                                "list again with -R",
		"   PRE secret/":                                                         "list again with -R",
		`"lake","secret/a"`:                                                      "line 1: the S3 Inventory has no sizes",
		`"lake","secret/100%","1"`:                                               "line 1: the key",
		"path,size_mb\nsecret,1":                                                 "line 1: the header",
		"secret/a,big,0\nsecret/b,1,0":                                           "line 1: the row",
		"secret/a,1\nsecret/b,4.35E+05\n":                                        "line 2: the size",
		"secret/a,1,0\nsecret/b,1,234,0\n":                                       "line 2: the row",
		"secret/a,1,yesterday":                                                   "line 1: the time",
		"secret/a,1,1/2/2024":                                                    "day or the month",
	} {
		if _, err := Parse(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestOverlay(t *testing.T) {
	storagetest.TestStore(t, func(t *testing.T, files storagetest.Files) storage.Store {
		var tree Tree
		for path, data := range files {
			if err := tree.Add(path, int64(len(data)), time.Now()); err != nil {
				t.Fatal(err)
			}
		}
		dir := t.TempDir()
		files.Write(t, dir)
		return Overlay(&tree, disk.NewStore(dir))
	})
}

func TestListingOverACopy(t *testing.T) {
	dir, copied := t.TempDir(), time.Date(2025, 5, 5, 5, 5, 0, 0, time.UTC)
	for _, name := range []string{"outside", "t/.hoodie/hoodie.properties", "t/.hoodie/2.commit"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("abc"), 0o644),
			os.Chtimes(path, copied, copied)); err != nil {
			t.Fatal(err)
		}
	}
	l, err := Parse(strings.NewReader(".hoodie/hoodie.properties,9,1705314600\n.hoodie/metadata/f,1\np/f,7,1705314600\n../outside,3"))
	if err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	store, drift, err := l.Store(ctx, disk.NewStore(filepath.Join(dir, "t")))
	if diff := cmp.Diff(Drift{[]string{".hoodie/2.commit"}, []string{".hoodie/metadata/f"}}, drift); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	const want = ".hoodie/2.commit 3 2025-05-05T05:05\n.hoodie/hoodie.properties 9 2024-01-15T10:30\np/f 7 2024-01-15T10:30"
	if got := describe(t, store, ".."); got != want {
		t.Error(got)
	}
	if root, err := store.List(ctx, ""); err != nil ||
		!slices.Equal(slices.Sorted(slices.Values(root.Folders)), []string{"..", ".hoodie", "p"}) {
		t.Error(root, err)
	}
	for path, want := range map[string]error{
		".hoodie/2.commit": nil, "p/f": storage.ErrWithheld, "../outside": storage.ErrWithheld, "p": storage.ErrNotFound,
		"p/g": storage.ErrNotFound,
	} {
		_, openErr := storage.ReadFile(ctx, store, path, 9)
		_, readErr := store.ReadAt(ctx, path, make([]byte, 1), 0)
		if !errors.Is(openErr, want) || !errors.Is(readErr, want) {
			t.Errorf("%s: %v, %v", path, openErr, readErr)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range spellings {
		f.Add(s.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if l, err := Parse(strings.NewReader(text)); err == nil && len(l.roots) == 0 {
			l.MayLack(text)
			if walked := strings.Count(describe(t, Overlay(l.tree, nil)), "\n") + 1; walked != l.Files {
				t.Fatalf("walked %d of %d files", walked, l.Files)
			}
		}
	})
}

func BenchmarkMillionFiles(b *testing.B) {
	var text strings.Builder
	for i := range uint64(1_000_000) {
		fmt.Fprintf(&text, "-rw-r--r--   3 hive hadoop %10d 2024-01-15 10:30 hdfs://host/t/p=%d/%036x-0_1-22-333_20240115103000000.parquet\n",
			i, i/500, i)
	}
	var before, after runtime.MemStats
	for b.Loop() {
		runtime.GC()
		runtime.ReadMemStats(&before)
		l, err := Parse(strings.NewReader(text.String()))
		runtime.GC()
		runtime.ReadMemStats(&after)
		if err != nil || l.Files != 1_000_000 {
			b.Fatal(err)
		}
		runtime.KeepAlive(l)
	}
	b.ReportMetric(float64(after.HeapAlloc-before.HeapAlloc)/1e6, "MB-held")
}

func TestOneTableOfABucket(t *testing.T) {
	dir := t.TempDir()
	storagetest.Files{".hoodie/hoodie.properties": {1}, ".hoodie/20240115103000000.commit": {1}}.Write(t, dir)
	table := func(name, instant string) string {
		return fmt.Sprintf("lake,%s/.hoodie/%s.commit,1\nlake,%[1]s/.hoodie/hoodie.properties,1\nlake,%[1]s/of_%[1]s,1\n", name, instant)
	}
	others := table("a", "20230101000000000") + table("c", "20250101000000000")
	for text, want := range map[string]string{
		others + table("b", "20240115103000000"): "of_b 1",
		others:                                   "covers 2 tables",
		others + table("b", "20240115103000000") + table("clone", "20240115103000000"): "covers 4 tables",
	} {
		l, err := Parse(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		store, _, err := l.Store(t.Context(), disk.NewStore(dir))
		got := fmt.Sprint(err)
		if err == nil {
			got = describe(t, store, ".hoodie")
		}
		if !strings.Contains(got, want) || strings.Contains(got, "\n") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
