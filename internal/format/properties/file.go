package properties

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"hudidoctor/internal/format/shell"
	"hudidoctor/internal/privacy/safe"
)

const maxFileBytes = 16 << 20

// ReadFile returns the content of a local file that a person wrote. Its errors leave out the path.
func ReadFile(path string) (data []byte, err error) {
	if path, err = shell.Expand(path); err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		data, err = ReadAll(f)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failure.Err
	}
	return data, err
}

// ReadAll is ReadFile for a stream.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, safe.NewError("it is larger than the limit of 16MB")
	}
	return data, err
}
