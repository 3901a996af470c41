package audit

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"hudidoctor/internal/audit/ranking"
	"hudidoctor/internal/checks"
	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/format/text"
)

// mute is a line of a mutes file.
//
//	# table glob     check, or *    last day      reason
//	sales/orders     small-files    2027-03-31    clustering is planned
//	"old data/*"     *                            frozen
type mute struct {
	table  glob
	id     string
	ends   time.Time // zero if never
	reason string
}

func readMutes(file string) ([]mute, error) {
	if strings.Contains(file, "://") { // which is not quoted, since it may hold a password
		return nil, errors.New("the mutes are a local file, and not a URL")
	}
	data, err := properties.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the mutes %s: %w", file, err)
	}
	mutes, err := parseMutes(data)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", file, err)
	}
	return mutes, nil
}

// cleanLines makes every line end in LF, and drops the invisible characters that come with pasted or joined files.
var cleanLines = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "", "\u200B", "", "\x1a", "", "\u00A0", " ")

func parseMutes(data []byte) (mutes []mute, err error) {
	for i, line := range strings.Split(cleanLines.Replace(text.Decode(data)), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		m, err := parseMute(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		mutes = append(mutes, m)
	}
	return mutes, nil
}

// likeDate finds a day that must not be taken for the start of a reason, since the mute would then never end.
var likeDate = text.Pattern(`^(?i:(?:until|till|expires?)[\s:=]*)?` +
	`(\d{1,4}[-/.]\w{1,9}[-/.]\d{1,4}\S*|@?(?:\d{8}|1\d{9}|\d{12,17})(?:T\d\S*|\b)|` +
	`(?i:(?:\d{1,2}\s+)?(?:jan|january|feb|february|mar|march|apr|april|may|june?|july?|aug|august|sept?|september|` +
	`oct|october|nov|november|dec|december)\.?\s+\d[\d, ]*))`)

func parseMute(line string) (m mute, err error) {
	if !text.Valid(line) {
		return m, errors.New("it is not UTF-8: save the file as UTF-8")
	}
	table, line := cutField(line)
	m.id, m.reason = cutField(line)
	if found := likeDate().FindStringSubmatch(m.reason); found != nil {
		day, err := time.ParseInLocation("2006-1-2", strings.TrimRight(found[1], ",:;"), time.Local)
		if err != nil {
			return m, fmt.Errorf("%q is not a day written as 2027-03-31", strings.TrimSpace(found[1]))
		}
		m.ends, m.reason = day.AddDate(0, 0, 1), strings.TrimSpace(m.reason[len(found[0]):])
	}
	if m.reason == "" {
		return m, errors.New("a mute is TABLE_GLOB CHECK [LAST_DAY] REASON, with spaces between, and needs its reason")
	}
	if m.id != "*" {
		check, err := checks.Find(m.id)
		if err != nil {
			return m, err
		}
		m.id = check.ID
	}
	m.table, err = parseGlob(table)
	return m, err
}

// cutField takes off a word, or a text in quotes.
func cutField(line string) (field, rest string) {
	for _, quotes := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}} {
		if inside, ok := strings.CutPrefix(line, quotes[0]); ok {
			field, rest, _ = strings.Cut(inside, quotes[1])
			return field, strings.TrimSpace(rest)
		}
	}
	if end := strings.IndexFunc(line, unicode.IsSpace); end >= 0 {
		return line[:end], strings.TrimSpace(line[end:])
	}
	return line, ""
}

// applyMutes marks a table's findings. A reason is the user's own text, so it is left out where names must be.
func (p *Plan) applyMutes(t *ranking.Table, at target, now time.Time) {
	if !p.settings.AsOf.IsZero() {
		now = p.settings.AsOf
	}
	for _, m := range p.mutes {
		if !m.ends.IsZero() && !now.Before(m.ends) || !m.table.covers(at.location, at.depth) {
			continue
		}
		for i, f := range t.Findings {
			if m.id == "*" || m.id == f.ID {
				t.Findings[i].Muted = true
				if !p.settings.Anonymize {
					t.Findings[i].MuteReason = m.reason
				}
			}
		}
	}
}
