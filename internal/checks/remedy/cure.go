package remedy

import (
	"cmp"

	"hudidoctor/internal/privacy/safe"
)

// InReaderOptions is where the options of a query go.
const InReaderOptions = "reader options"

var (
	cureFailure = declare("cure-failure", Proven)
	untriedCure = declare("untried-cure", NotRun)
)

// Cure is the step that an entry of the catalogue of failures gives: words, and any options as "key=value". It is tried if the
// entry's case has had Hudi take it. One that is not must be unable to destroy data.
func Cure(tried bool, action, warning safe.Text, in string, pairs ...safe.Text) Step {
	kind := untriedCure
	if tried {
		kind = cureFailure
	}
	if len(pairs) == 0 {
		return warn(kind.say(action), warning)
	}
	return warn(kind.run(action, cmp.Or(in, InWriterOptions), pairs...), warning)
}
