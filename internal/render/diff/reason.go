package diff

import "cmp"

// reworded has today's wording of each reason for "not checked" that a release has stored in other words.
var reworded = map[string]string{
	"replace commits in the older part of the archive were not read": "the older part of the archive has not been read yet",
}

// SameReason reports whether two reasons for "not checked" have the same cause.
//
// Saved reports, baselines and histories store no code for a reason, and several causes share a flag or have none. So
// the wording has to serve as the id, and this is the only function that decides by it. When a reason is reworded, add
// its old wording to reworded.
func SameReason(a, b string) bool { return cmp.Or(reworded[a], a) == cmp.Or(reworded[b], b) }
