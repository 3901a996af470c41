package save

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"hudidoctor/internal/format/reportname"
	"hudidoctor/internal/render"
	"hudidoctor/internal/storage"
	"hudidoctor/reporter/report"
)

// maxClaims is how many names are tried. All but the first are random, so only a faulty store refuses so many.
const maxClaims = 4

// claim saves the page under a name that no other report has, and returns that name. The page is what claims it, because
// it is small and Create lets only one of several processes win.
func (s *saver) claim(ctx context.Context, folder storage.Destination) (string, error) {
	r := s.report.Data()
	if s.Settings != nil && (r.Trigger == report.TriggerCommit || r.Trigger == report.TriggerFailure) {
		name := pluginsName(ctx, folder.Store(), r)
		_, err := folder.Put(ctx, name+".html", func(w io.Writer) error { return render.HTML(w, r) })
		return name, err
	}
	var page bytes.Buffer
	if err := render.HTML(&page, r); err != nil {
		return "", err
	}
	fmt.Fprintf(&page, "<!-- %s -->\n", rand.Text()) // after a lost reply, Create recognises its own file by the content
	name := r.Name
	for claims := 1; ; claims++ {
		err := s.checkFree(ctx, folder.Store(), name)
		if err == nil {
			err = folder.Create(ctx, name+".html", page.Bytes())
		}
		if !errors.Is(err, storage.ErrExists) || claims == maxClaims {
			return name, err
		}
		name = reportname.Tagged(r.Name, strings.ToLower(rand.Text()[:8]))
	}
}

// checkFree gives storage.ErrExists if one of the other files is there, as when someone has removed only a report's page.
func (s *saver) checkFree(ctx context.Context, store storage.Store, name string) error {
	suffixes := []string{".json"}
	for _, file := range s.Attachments {
		suffixes = append(suffixes, file.Suffix)
	}
	for _, suffix := range suffixes {
		switch _, err := store.Stat(ctx, name+suffix); {
		case err == nil:
			return storage.ErrExists
		case !errors.Is(err, storage.ErrNotFound) && !errors.Is(err, storage.ErrDenied): // some folders can only be written
			return err
		}
	}
	return nil
}

// pluginsName returns the name under which the plugin replaces its own last report. If the usual one is taken, by a report
// made by hand on the same application or by another table of the same name, it returns another that is also the same on each call.
func pluginsName(ctx context.Context, store storage.Store, r *report.Report) string {
	there, err := readHead(ctx, store, r.Name)
	if err != nil || there.trigger == r.Trigger && there.table == r.Table.BasePath {
		return r.Name
	}
	sum := sha256.Sum256([]byte(r.Table.BasePath))
	return reportname.Tagged(r.Name, hex.EncodeToString(sum[:4]))
}
