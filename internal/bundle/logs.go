package bundle

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"

	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/privacy/delivery"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/privacy/scrub"
	"hudidoctor/internal/storage"
)

const (
	leftOutName = "LEFT-OUT.txt"
	pemStart    = "-----BEGIN"
)

// Logs returns the zip of the log at a path in a store, or of the logs below it. They are read as it is saved.
func Logs(store storage.Store, root string, scrubber *scrub.Scrubber) delivery.Attachment {
	return delivery.Attachment{
		What: "zip of the logs", Suffix: "_logs.zip",
		Warning: "The zip of the logs has been scrubbed of secrets, " +
			"but logs are free text and may still hold names, keys and cell values: read it before you share it.",
		Write: func(ctx context.Context, w io.Writer) error {
			l := logZip{store: store, scrubber: scrubber, archive: zip.NewWriter(w), taken: map[string]bool{leftOutName: true}}
			l.archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
				return flate.NewWriter(w, flate.DefaultCompression)
			})
			return l.write(ctx, root)
		},
	}
}

type logZip struct {
	store    storage.Store
	scrubber *scrub.Scrubber
	archive  *zip.Writer
	taken    map[string]bool
}

func (l *logZip) write(ctx context.Context, root string) error {
	files, err := logs.FindLogs(ctx, l.store, root)
	if err != nil {
		return err
	}
	var omitted strings.Builder
	for _, file := range files {
		err := l.add(ctx, file)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil { // a failure to write comes back from Close
			fmt.Fprintf(&omitted, "%s: %v\n", file.Name, err)
		}
	}
	if omitted.Len() > 0 {
		w, err := l.archive.CreateHeader(&zip.FileHeader{Name: leftOutName, Modified: time.Now()})
		if err == nil {
			err = l.scrubber.Copy(w, strings.NewReader(omitted.String()))
		}
		if err != nil {
			return err
		}
	}
	return l.archive.Close()
}

func (l *logZip) add(ctx context.Context, file logs.LogFile) error {
	if file.Err != nil {
		return file.Err
	}
	stored, _, err := l.store.Open(ctx, file.Path)
	if err != nil {
		return err
	}
	defer stored.Close()
	text, err := logs.LogText(stored)
	if err != nil {
		return err
	}
	if head, _ := text.Peek(len(pemStart)); string(head) == pemStart {
		return safe.NewError("it is a key or a certificate")
	}
	name := strings.TrimSuffix(validUTF8(file.Name), ".gz")
	for l.taken[name] {
		name += ".more"
	}
	l.taken[name] = true
	w, err := l.archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: file.ModTime})
	if err == nil && l.scrubber.Copy(w, text) != nil {
		err = safe.NewError("it is damaged or cut off, and only its start is here")
	}
	return err
}
