package jasypt

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// scripts/jobfiles/record.sh has Jasypt write values.tsv.
func TestValuesOfRealJasypt(t *testing.T) {
	data, err := os.ReadFile("testdata/values.tsv")
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	if err != nil || len(lines) < 30 {
		t.Fatal(len(lines), err)
	}
	for _, line := range lines {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		master, _ := hex.DecodeString(fields[1])
		want, _ := hex.DecodeString(fields[2])
		strength, masters := Strength(fields[0] == "strong"), []string{string(master)}
		if got, err := Decrypt(fields[3], masters, strength); err != nil || got != string(want) {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
		ours, err := Encrypt(string(want), string(master), strength)
		if got, _ := Decrypt(ours, masters, strength); err != nil || got != string(want) || len(ours) != len(fields[3]) || ours == fields[3] {
			t.Errorf("%s: we wrote %s, %v", line, ours, err)
		}
	}
}

const bye = "AQWoQ2Ybe8KXDXwPOA1Ziw==" // under Hello, from Gobblin's guide

func TestWrongKeysGiveNoText(t *testing.T) {
	var masters []string
	for i := range 1000 { // about five of them give valid padding
		masters = append(masters, fmt.Sprint("wrong", i))
	}
	if got, err := Decrypt(bye, masters, Basic); !errors.Is(err, ErrWrongKey) {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := Decrypt(" AQWoQ2Ybe8K\nXDXwPOA1Ziw ", []string{"wrong", "Hello"}, Basic); got != "Bye" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, value := range []string{"", bye[:11], bye[:20], "not base64!"} {
		if _, err := Decrypt(value, []string{"Hello"}, Basic); !errors.Is(err, ErrMalformed) {
			t.Errorf("%q: %v", value, err)
		}
	}
}

func TestEncryptRefusesWhatCouldNotBeReadBack(t *testing.T) {
	for _, c := range [][2]string{{"x", ""}, {"x", "pä"}, {"x", "a\tb"}, {"\x00", "x"}, {"\xff", "x"}} {
		if value, err := Encrypt(c[0], c[1], Basic); err == nil {
			t.Errorf("%q gave %s", c, value)
		}
	}
}

func TestKeyFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	for suffix, text := range map[string]string{"": "\uFEFFnew\r\nsecond line", ".1": "old \n", ".2": "oldest", ".empty": "\nx"} {
		if err := os.WriteFile(path+suffix, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for files, want := range map[int][]string{1: {"new"}, 2: {"new", "old ", "old"}, 9: {"new", "old ", "old", "oldest"}} {
		if got, err := ReadMasters(path, files); !slices.Equal(got, want) {
			t.Errorf("%d files: %q, %v", files, got, err)
		}
	}
	for suffix, want := range map[string]string{".empty": "is empty", ".absent": "cannot read the key file"} {
		if _, err := ReadMasters(path+suffix, 2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", suffix, err)
		}
	}
}

func FuzzDecrypt(f *testing.F) {
	f.Add(bye, false)
	f.Add("AQIDBAECAwSAHsjFeZgQHQ==", true)
	f.Fuzz(func(t *testing.T, value string, strong bool) {
		if plain, err := Decrypt(value, []string{"Hello"}, Strength(strong)); err == nil && !isText([]byte(plain)) {
			t.Errorf("got %q", plain)
		}
	})
}
