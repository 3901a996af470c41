package jasypt

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/format/text"
)

// ReadMaster returns the master password in a key file: its first line, without the line's ending.
func ReadMaster(path string) (string, error) {
	data, err := properties.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("cannot read the key file %s: %w", path, err)
	}
	line := text.Decode(data)
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	if strings.TrimSpace(line) == "" {
		return "", fmt.Errorf("the first line of the key file %s is empty", path)
	}
	return line, nil
}

// ReadMasters returns the passwords to try, from the files path, path.1, path.2 and so on, up to so many files in all.
// Blanks around a password are part of it, as they are to Gobblin, but it is tried without them too.
func ReadMasters(path string, files int) ([]string, error) {
	var masters []string
	for n := range files {
		name := path
		if n > 0 {
			name = fmt.Sprint(path, ".", n)
		}
		master, err := ReadMaster(name)
		if n > 0 && errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, err
		}
		masters = append(masters, master, strings.TrimSpace(master))
	}
	return slices.Compact(masters), nil
}
