package jobfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"hudidoctor/internal/format/shell"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/settings"
)

// Value is a key's value, and where it was written.
type Value struct {
	Key, Text string
	File      string
	Line      int
	// Secret says that some of it was encrypted or came from the environment. It is never shown.
	Secret bool
	inRoot bool
}

// Values are by key. The keys that this program defines are in lower case.
type Values map[string]Value

var quoted = text.Pattern(`"(?:[^"\\]|\\.)*"`)

// Error returns a mistake in the value, which names its file, line and key. Of a secret, whatever the cause quotes is
// masked, since it may be any part of the value.
func (v Value) Error(cause error) error {
	if v.Secret {
		cause = errors.New(quoted().ReplaceAllString(cause.Error(), "<masked>"))
	}
	return fmt.Errorf("%s, line %d: %s: %w", v.File, v.Line, v.Key, cause)
}

func (v Value) errorf(format string, args ...any) error { return v.Error(fmt.Errorf(format, args...)) }

var scheme = text.Pattern(`^([A-Za-z][A-Za-z0-9+-]+:)+/`)

// Place returns the value as a URL or a path. A relative path starts at the folder of the file that has it.
func (v Value) Place() string { return v.place(v.Text) }

func (v Value) place(text string) string {
	if text == "" || filepath.IsAbs(text) || scheme().MatchString(text) {
		return text
	}
	if expanded, err := shell.Expand(text); err == nil && expanded != text || text == "~" || strings.HasPrefix(text, "~/") {
		return expanded // with no home folder, opening the path reports the error
	}
	return filepath.Join(filepath.Dir(v.File), text)
}

// Number returns a whole number that is not negative, or the default if the value is empty.
func (v Value) Number(byDefault int) (int, error) {
	if v.Text == "" {
		return byDefault, nil
	}
	n, err := strconv.Atoi(v.Text)
	if err != nil || n < 0 {
		return 0, v.errorf("%q is not a whole number of 0 or more", v.Text)
	}
	return n, nil
}

func (v Value) boolean() (bool, error) {
	on, err := settings.ParseBool(v.Text)
	if err != nil && v.Text != "" {
		return false, v.errorf("it cannot be %q: %w", v.Text, err)
	}
	return on, nil
}

// List returns the items of a comma list.
func (v Value) List() (items []string) {
	for item := range strings.SplitSeq(v.Text, ",") {
		item = trim(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// trim also drops the invisible characters that come with text copied from a web page.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}
