package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"hudidoctor/internal/format/shell"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage/drivers"
)

// openSaved opens what should be a saved JSON report: a local file or pipe that is not a zip, or an object whose name
// ends in ".json". It returns false for anything else, which may be a table or a bundle.
func openSaved(ctx context.Context, name string, access map[string]string) (io.ReadCloser, bool, error) {
	name, _ = shell.Expand(name) // a failure is reported when the name is parsed as a location
	if info, err := os.Stat(name); err == nil {
		if info.IsDir() {
			return nil, false, nil
		}
		return openUnlessZip(name, info.Mode().IsRegular())
	}
	if !strings.HasSuffix(strings.ToLower(name), ".json") {
		return nil, false, nil
	}
	chosen, err := settings.Parse(access)
	if err != nil {
		return nil, false, err
	}
	location, err := drivers.Parse(name)
	if err != nil {
		return nil, false, err
	}
	folder, _ := location.Parent()
	store, err := drivers.New(chosen.Storage).Store(ctx, folder)
	if err != nil {
		return nil, false, err
	}
	content, _, err := store.Open(ctx, location.Base())
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", location, err)
	}
	return content, true, nil
}

func openUnlessZip(path string, regular bool) (io.ReadCloser, bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	content := bufio.NewReader(file)
	if magic, _ := content.Peek(2); string(magic) == "PK" {
		err = file.Close()
		if !regular {
			err = errors.New("a bundle cannot be read from a pipe: save it to a file first")
		}
		return nil, false, err
	}
	return struct {
		io.Reader
		io.Closer
	}{content, file}, true, nil
}
