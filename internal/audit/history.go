package audit

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/format/shell"
)

// NoHistory is the URL that turns the history off.
const NoHistory = "none"

// ErrNoStateFolder says that there is no place for the default history.
var ErrNoStateFolder = errors.New("the state folder cannot be made: set XDG_STATE_HOME, or name a history with --history")

// HistorySource returns the history at url, or else the one that the job folder names, or else the user's own.
func HistorySource(url string, root jobfile.Values) (history.Source, error) {
	url = strings.TrimSpace(url)
	if url != "" {
		return history.Source{URL: url}, nil // the job folder's password is not for another server
	}
	if named := root[jobfile.KeyHistoryURL]; named.Text != "" {
		url = named.Text
		if !strings.EqualFold(url, NoHistory) && !strings.Contains(url, "sqlite:") {
			url = named.Place()
		}
		return history.Source{URL: url, User: root[jobfile.KeyHistoryUser].Text, Password: root[jobfile.KeyHistoryPassword].Text}, nil
	}
	state, err := shell.Expand(cmp.Or(os.Getenv("XDG_STATE_HOME"), "~/.local/state"))
	folder := filepath.Join(state, "hudi-doctor")
	if err != nil || os.MkdirAll(folder, 0o700) != nil {
		return history.Source{}, ErrNoStateFolder
	}
	return history.Source{URL: filepath.Join(folder, "history.db")}, nil
}
