package jobfile

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"hudidoctor/internal/format/properties"
)

type files map[string]string

// load writes the files in a folder of their own, which becomes the current one.
func (all files) load(t *testing.T) (*Folder, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range all {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return Load(".")
}

func (all files) jobs(t *testing.T, want int) []*Job {
	t.Helper()
	folder, err := all.load(t)
	if err != nil || len(folder.Broken) > 0 || len(folder.Jobs) != want {
		t.Fatalf("%+v, %v", folder, err)
	}
	return folder.Jobs
}

const least = "job.name=a\naudit.roots=/lake\n"

// The values are Bye, under the master password Hello.
const (
	basicBye  = "ENC(AQWoQ2Ybe8KXDXwPOA1Ziw==)"
	strongBye = "ENC(AQIDBAUGBwieIUxtkKPShg==)"
)

// scripts/jobfiles/record.sh has java.util.Properties write stored.job, and read both files into read.tsv.
func TestFilesReadAsJavaReadsThem(t *testing.T) {
	recorded, err := os.ReadFile("testdata/read.tsv")
	if err != nil {
		t.Fatal(err)
	}
	want, got := map[string]string{}, map[string]string{}
	for line := range strings.Lines(string(recorded)) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		key, _ := hex.DecodeString(fields[1])
		value, _ := hex.DecodeString(fields[2])
		want[fields[0]+" "+string(key)] = string(value)
	}
	folder, err := Load("testdata")
	if err != nil || len(folder.Jobs) != 2 {
		t.Fatalf("%+v, %v", folder, err)
	}
	for _, job := range folder.Jobs {
		for key, v := range job.Values {
			got[filepath.Base(job.File)+" "+key] = v.Text
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestNearestFileWins(t *testing.T) {
	t.Setenv("TEAM", "data\n")
	jobs := files{
		"lake.properties": "lake=s3://lake\naudit.roots=${lake}/${area}\narea=all\naudit.exclude=tmp\nhoodie.index.type=BLOOM\n" +
			"audit.mutes=mutes.txt\njob.history.store.url=h.db\nhoodie.write.diagnostic.reporter.fail.on=critical",
		"sales/team.properties": "area=sales\njob.group=${env:TEAM}\nhoodie.index.type=SIMPLE",
		"sales/eu/orders.job":   "job.name=orders\nlake=s3://eu\naudit.exclude=a, b\naudit.exclude=c,\naudit.save=true\njob.description=$${x} #1",
		"top.pull":              "job.name=top\naudit.tables=near, /far\njob.lock.enabled=true\nsource.class=com.acme.Source",
		"off.job":               "job.name=top\njob.disabled=true\naudit.roots=${env:UNSET_IN_THIS_TEST}",
		"notes.txt":             "x", ".hidden.job": "x", "..data/copy.job": least, "top.pull~": "x",
	}.jobs(t, 3)
	settings := map[string]string{"fail.on": "critical"}
	want := []*Job{{Name: "top", File: "off.job", Disabled: true}, {
		Name: "top", File: "top.pull", Tables: []string{"near", "/far"}, Roots: []string{"s3://lake/all"}, Exclude: []string{"tmp"},
		Mutes: "mutes.txt", Settings: settings, Writer: map[string]string{"hoodie.index.type": "BLOOM"},
	}, {
		Name: "orders", Group: "data", Description: "${x} #1", File: "sales/eu/orders.job", Roots: []string{"s3://eu/sales"},
		Exclude: []string{"a", "b", "c"},
		Save:    true, Mutes: "mutes.txt", Settings: settings, Writer: map[string]string{"hoodie.index.type": "SIMPLE"},
	}}
	if diff := cmp.Diff(want, jobs, cmpopts.IgnoreFields(Job{}, "Values"), cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
	if shown := jobs[2].SafeToShow(); shown[keyGroup] != "" || shown[keyName] != "orders" {
		t.Errorf("%v", shown)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "job.name=café\naudit.roots=/a,/b\naudit.save=true\nhoodie.write.diagnostic.reporter.include.archive=true\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	want := files{"a.job": clean}.jobs(t, 1)
	for name, text := range map[string]string{
		"crlf.JOB":     strings.ReplaceAll(clean, "\n", "\r\n"),
		"cr.Pull":      strings.ReplaceAll(clean, "\n", "\r"),
		"bom.job":      "\uFEFF" + clean,
		"escaped.job":  strings.ReplaceAll(clean, "é", `\u00e9`),
		"utf16.job":    string(wide),
		"spaces.job":   strings.NewReplacer("=", " =\t", "\n", " \u00a0\n\n  ", ",", " , ").Replace(clean),
		"capitals.job": strings.NewReplacer("save=true", "Save=TRUE", "job.name", "JOB.NAME").Replace(clean),
	} {
		if diff := cmp.Diff(want, (files{name: text}).jobs(t, 1), cmpopts.IgnoreFields(Job{}, "Values", "File")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if got := (files{"A.PROPERTIES": clean, "a.job": ""}).jobs(t, 1); got[0].Name != "café" {
		t.Errorf("%+v", got[0])
	}
}

func TestEncryptedValues(t *testing.T) {
	folder, err := files{
		"keys/master": "rotated\n", "keys/master.1": "Hello\r\n",
		"all.properties": "encrypt.key.loc=keys/master\njob.history.store.password=" + basicBye,
		"a/basic.job":    least + "token=" + basicBye + "\nnotify.webhook.url=https://hooks.example/${token}/x",
		"b/strong.job":   "job.name=b\naudit.roots=/lake\nencrypt.use.strong.encryptor=True\nnotify.webhook.url=" + strongBye,
	}.load(t)
	if err != nil || len(folder.Jobs) != 2 {
		t.Fatalf("%+v, %v", folder, err)
	}
	for want, v := range map[string]Value{
		"https://hooks.example/Bye/x": folder.Jobs[0].Values[KeyWebhook], "Bye": folder.Jobs[1].Values[KeyWebhook],
	} {
		if v.Text != want || !v.Secret || folder.Root[KeyHistoryPassword].Text != "Bye" {
			t.Errorf("%+v, %+v", v, folder.Root)
		}
	}
}

func TestNoEncryptedValueIsPassedOn(t *testing.T) {
	for text, want := range map[string]string{
		"T_${token}": "T_Bye", "%3D" + basicBye: "%3DBye", "a/${lower}": "a/Bye", "${token}${token}": "ByeBye",
		"SEQUENC(1) enc(2)": "SEQUENC(1) enc(2)",
	} {
		job := least + "encrypt.key.loc=key\ntoken=" + basicBye + "\nlower=enc" + basicBye[3:] + "\nx=" + text
		if v := (files{"a.job": job, "key": "Hello"}).jobs(t, 1)[0].Values["x"]; v.Text != want || v.Secret != (want != text) {
			t.Errorf("%s: %+v", text, v)
		}
	}
}

func TestMistakesNameFileLineAndKey(t *testing.T) {
	t.Setenv("SECRET", "Bye")
	bomb := "v0=xxxxxxxx\n"
	for i := range 40 {
		bomb += fmt.Sprintf("v%d=${v%d}${v%[2]d}\n", i+1, i)
	}
	for text, want := range map[string]string{
		"job.group=${lak}\nlake=x":             "a.job, line 3: job.group: ${lak} is not defined (did you mean lake?)",
		"job.group=${env:UNSET_IN_TEST}":       "line 3: job.group: the environment variable UNSET_IN_TEST is not set",
		"a=${b}\nb=${a}":                       "line 3: a: it refers to itself: a -> b -> a",
		"a=${b":                                "line 3: a: a ${ has no }",
		bomb:                                   "grows past the limit",
		"job.shedule=0 0 * * *":                "line 3: job.shedule: there is no such key (did you mean job.schedule?)",
		"fail.on=critical":                     "line 3: fail.on: it has no effect (did you mean hoodie.write.diagnostic.reporter.fail.on?)",
		"anonymize=true":                       "did you mean hoodie.write.diagnostic.reporter.anonymize?",
		"Schedule=0 0 * * *":                   "did you mean job.schedule?",
		"adit.exclude=x":                       "did you mean audit.exclude?",
		"audit_save=true":                      "did you mean audit.save?",
		"audit.save=ture":                      `line 3: audit.save: it cannot be "ture"`,
		"audit.save=${env:SECRET}":             "it cannot be <masked>",
		"job.history.store.url=h.db":           "belongs in the .properties file of the top folder",
		`audit.exclude="tmp, old"`:             "line 3: audit.exclude: quotes and a comment",
		"audit.exclude=tmp # scratch":          "line 3: audit.exclude: quotes and a comment",
		"include=other.properties":             "files cannot include others",
		"audit.exclude=a,\n  b":                "line 4: <masked>: it is not key=value",
		`audit.tables=C:\users`:                `a.job, line 3: \u is not followed by four hex digits`,
		"job.name=":                            "a.job has no job.name",
		"job.name=" + strings.Repeat("n", 101): "at most 100 characters",
		"x=" + basicBye:                        "line 3: x: cannot decrypt ENC(...): set encrypt.key.loc",
		"encrypt.key.loc=no\nx=" + basicBye:    "cannot read the key file no",
		"encrypt.key.loc=key\nx=" + strongBye:  "set encrypt.use.strong.encryptor=true",
		"encrypt.key.loc=key\nx=ENC(AQWo)":     "cut short",
		"encrypt.key.loc=key\nx=ENC(AQWo":      "no closing bracket",
		"encrypt.key.loc=key\nnum.encrypt.keys=1\nx=" + basicBye:                    "the master password does not fit",
		"encrypt.key.loc=key\nhoodie.write.diagnostic.reporter.fail.on=" + basicBye: "cannot be <masked>",
		"hoodie.write.diagnostic.reporter.failon=warning":                           "fail.on?",
	} {
		folder, err := files{"a.job": least + text, "good.job": "job.name=good\naudit.tables=/t", "key": "rotated", "key.1": "Hello"}.load(t)
		if err != nil || len(folder.Broken) != 1 || len(folder.Jobs) != 1 {
			t.Errorf("%q: %+v, %v", text, folder, err)
		} else if got := folder.Broken[0].Err.Error(); !strings.Contains(got, want) || strings.Contains(got, "Bye") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTildeIsTheHomeFolder(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for text, want := range map[string]string{"~/lake": filepath.Join(home, "lake"), "~lake": filepath.Join("jobs", "~lake")} {
		if got := (Value{Text: text, File: filepath.Join("jobs", "a.job")}).Place(); got != want {
			t.Errorf("%s: %s, want %s", text, got, want)
		}
	}
}

func TestMistakesOfAFolder(t *testing.T) {
	for want, all := range map[string]files{
		"b.job, line 1: job.name: a.job has this name already": {"a.job": least, "b.job": least},
		"only one .properties file": {"a.job": least, "sub/a.properties": "",
			"sub/b.Properties": "", "sub/c.job": least},
		"sub/s.properties, line 1: job.group": {"a.job": least, "sub/s.properties": "job.group=${x}", "sub/c.job": least},
		"nothing to audit":                    {"a.job": least, "b.job": "job.name=b"},
	} {
		if folder, err := all.load(t); err != nil || len(folder.Jobs) != 1 || len(folder.Broken) != 1 ||
			!strings.Contains(folder.Broken[0].Err.Error(), want) {
			t.Errorf("%s: %+v, %v", want, folder, err)
		}
	}
	for dir, want := range map[string]string{"a.job": "is a file", "absent": "cannot list the job folder"} {
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", dir, err)
		}
	}
}

func TestLinksAreFollowedButNotInCircles(t *testing.T) {
	files{"..data/a.job": least}.jobs(t, 0)
	if err := errors.Join(os.Symlink("..data/a.job", "a.job"), os.Symlink(".", "again")); err != nil {
		t.Fatal(err)
	}
	if folder, err := Load("."); err != nil || len(folder.Jobs) != 1 || len(folder.Broken) > 0 {
		t.Errorf("%+v, %v", folder, err)
	}
}

func FuzzJob(f *testing.F) {
	f.Add(least + "a=$${b}${c}\nc=${ env:HOME }")
	f.Add(least + "a=${a}\nb=" + basicBye)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := properties.Parse([]byte(text))
		if err != nil || strings.Contains(strings.ToLower(text), "key") { // it could name any file
			return
		}
		job, err := newJob([]layer{{path: "a.job", entries: file.Entries}}, nil)
		if err != nil && !strings.HasPrefix(err.Error(), "a.job") || err == nil && !job.Disabled && job.Name == "" {
			t.Errorf("%+v, %v", job, err)
		}
	})
}
