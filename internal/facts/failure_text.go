package facts

import (
	"slices"
	"strings"

	"hudidoctor/internal/hudi"
)

// ownInstantAfter are the words after which Hudi names the instant of the work that threw. Any other instant in a message may be
// one that it conflicts with, rolls back or reads.
var ownInstantAfter = []string{
	"for commit time ", "commits the instant ", "Heartbeat for instant ", "first operation = {actionType=", " at time ", "Commit instant ",
	"Commit ", "for commit=", "for commit ", "at commit ", "Failed to commit ", "Instant [",
}

// OwnInstant returns the instant that the messages name as that of the failed write or service, or "". The outermost link's counts,
// and none from inside the metadata table's writer, which has instants of its own.
func (f *Failure) OwnInstant() string {
	inMetadata := func(frame string) bool { return strings.Contains(frame, "TableMetadataWriter") }
	for _, e := range f.Chain {
		if f.Phase == PhaseMetadata && slices.ContainsFunc(e.Frames, inMetadata) {
			break
		}
		if !strings.Contains(e.Message, "20") {
			continue
		}
		for _, words := range ownInstantAfter {
			_, rest, found := strings.Cut(e.Message, words)
			if found && strings.HasSuffix(words, "=") && !strings.HasPrefix(rest, "20") {
				_, rest, _ = strings.Cut(rest, "instantTime=")
			}
			digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
			if _, dated := hudi.WallClock(digits); dated {
				return digits
			}
		}
	}
	return ""
}

// NamedFile is a file of some Hudi table, as a message spells it.
type NamedFile struct {
	Folder string `privacy:"location"` // empty for a bare name
	Name   string `privacy:"file"`
}

// InMetaFolder splits the folder at a table's .hoodie, which starts the second part.
func (n NamedFile) InMetaFolder() (table, inside string, found bool) {
	at := strings.Index("/"+n.Folder+"/", "/"+hudi.MetaFolder+"/")
	if at < 0 {
		return "", "", false
	}
	return n.Folder[:max(at-1, 0)], n.Folder[at:], true
}

// NamedFiles returns the data files that the messages name, and whatever they name below a .hoodie, the innermost link's first.
func (f *Failure) NamedFiles() (named []NamedFile) {
	for _, e := range slices.Backward(f.Chain) {
		for word := range strings.FieldsFuncSeq(e.Message, endsPath) {
			word = strings.TrimRight(word, ".:/")
			cut := strings.LastIndexByte(word, '/')
			n := NamedFile{Folder: word[:max(cut, 0)], Name: word[cut+1:]}
			if cut < 0 { // as in "file=NAME"
				n.Name = word[strings.LastIndexAny(word, "=:")+1:]
			} else if label, rest, _ := strings.Cut(n.Folder, "="); rest != "" && !strings.Contains(label, "/") && strings.Contains(rest, "/") {
				n.Folder = rest
			}
			n.Name, _, _ = strings.Cut(n.Name, ":") // Hadoop adds a range, as ":0+512"
			if _, _, meta := n.InMetaFolder(); (meta || IsDataFileName(n.Name) || isIndexFileName(n.Name)) && !slices.Contains(named, n) {
				named = append(named, n)
			}
		}
	}
	return named
}

func endsPath(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`,;()[]{}<>", r) }

// isIndexFileName is for the metadata table's first files, whose instants are not dates.
func isIndexFileName(word string) bool {
	f, ok := hudi.ParseDataFile(word)
	return ok && strings.HasPrefix(f.Instant, "00000000000000")
}
