// Package shell expands ~ in paths that no shell has expanded, and quotes words for commands that are printed.
package shell

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"unicode"
)

// Expand puts the home folder in place of a leading ~ or ~USER, which a shell leaves alone in --out=~/x, in quotes and
// in files. A name such as ~old stays if there is such a file. With an error, the path is returned as it is.
func Expand(path string) (string, error) {
	first, rest, _ := strings.Cut(filepath.ToSlash(path), "/")
	name, ok := strings.CutPrefix(first, "~")
	if !ok {
		return path, nil
	}
	if name == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return path, errors.New("the path starts with ~, and HOME is not set: give the full path")
		}
		return filepath.Join(home, rest), nil
	}
	if _, err := os.Lstat(first); err == nil {
		return path, nil
	}
	owner, err := user.Lookup(name)
	if err != nil {
		return path, errors.New("the path starts with ~NAME, and no user has that name: write ~/ for your home folder, or ./~ for a plain ~")
	}
	return filepath.Join(owner.HomeDir, rest), nil
}

// Quote returns a word as it must be typed. One that no shell would change stays bare.
func Quote(word string) string { return QuoteMarked(word, func(text string) string { return text }) }

// QuoteMarked is Quote for a name that masking may replace. mark labels what stands between the quotes.
func QuoteMarked[Text ~string](word string, mark func(string) Text) Text {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:=@%+,", r)
	}
	if word != "" && word[0] != '=' && !strings.ContainsFunc(word, special) { // zsh expands =ls
		return mark(word)
	}
	return "'" + mark(strings.ReplaceAll(word, "'", `'\''`)) + "'"
}
