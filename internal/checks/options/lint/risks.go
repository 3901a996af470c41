package lint

import (
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/safe"
)

// An option that Hudi has ignored takes effect for the first time once it is corrected. This file says what that does to the rows.

var (
	// layout matches the options by which rows are found and merged. A table that was written without one cannot just be given it.
	layout = text.Pattern(`recordkey|partitionpath|keygen|hive_style|precombine|ordering\.field|payload\.class|merge\.mode|table\.type|` +
		`index\.type|index\.class|\.bucket\.|populate\.meta|drop\.partition\.columns`)
	// deletion matches, as "key=value" in lower case, the options that delete or replace stored rows.
	deletion = text.Pattern(`operation=(delete|insert_overwrite)|partitions\.to\.delete=|\.ttl\.(inline=true|.*days\.retain=)|` +
		`=.*emptyhoodierecordpayload|overwrite\.mode=static`)
)

// risks are matched in the same way.
var risks = []struct {
	setting func() *regexp.Regexp
	warning safe.Text
}{
	{
		text.Pattern(`clean.*(retain.*|policy)=`),
		"If that keeps less history than the cleaner does now, the next clean deletes the rest for good.",
	},
	{
		text.Pattern(`operation=(bulk_)?insert$|bulk\.insert\.enable=true|insert\.mode=non-strict|combine\.before\.upsert=false`),
		"A key that the table or the batch already has can then get a second row.",
	},
	{
		text.Pattern(`drop\.duplicates=true|dup\.policy=drop|combine\.before\.insert=true|duplicate\.on\.inserts=false`),
		"A row whose key is already there can then be dropped, with no error.",
	},
	{
		text.Pattern(`(null\.for\.missing\.columns|reconcile\.schema|column\.drop)=true`),
		"An update that lacks a column then takes away the stored value.",
	},
	{text.Pattern(`ignore\.failed.*=true`), "Rows that fail to be written are then skipped, and the job goes on."},
	{
		text.Pattern(`index\.state\.ttl=|index\.global\.enabled=false`),
		"An update of a key that the index no longer finds writes a second row.",
	},
	{text.Pattern(`concurrency\.mode=single_writer`), "If the table has another writer, each can then undo the other's writes."},
	{text.Pattern(`metadata\.enabled?=false`), "The next write deletes the metadata table, if there is one, with its indexes."},
}

const layoutWarning = "If the table has rows that were written with another value, this can double them or fail the write. " +
	"Load a new table instead."

func (m mistake) setting() string { return strings.ToLower(m.key + "=" + m.value) }

func (m mistake) deletesRows() bool { return !m.same && deletion().MatchString(m.setting()) }

// mayMoveRows reports whether the cure may find or merge rows in another way than the table was written with.
func (j job) mayMoveRows(m mistake) bool {
	if m.same || !layout().MatchString(m.key) || j.tableHas(m.key, m.value) {
		return false
	}
	if !strings.HasSuffix(m.key, "index.type") || j.JobOnly || j.Files == nil {
		return true
	}
	if j.Bucketed() {
		return !strings.EqualFold(m.value, "BUCKET")
	}
	return !slices.Contains([]string{"SIMPLE", "BLOOM"}, strings.ToUpper(m.value))
}

// breaksLayout reports whether the table is known to have been written with another value. A job that fails has not written it.
func (j job) breaksLayout(m mistake) bool {
	addsBuckets := strings.HasSuffix(m.key, "index.type") && strings.EqualFold(m.value, "BUCKET") && j.Files != nil
	return j.mayMoveRows(m) && (m.harm == notAsMeant || m.harm == misread || addsBuckets)
}

// warnings says what setting these options can do to a table that has rows.
func (j job) warnings(set []mistake) safe.Text {
	var all []safe.Text
	if (j.JobOnly || len(j.Writes()) > 0) && slices.ContainsFunc(set, j.mayMoveRows) {
		all = append(all, layoutWarning)
	}
	for _, risk := range risks {
		if slices.ContainsFunc(set, func(m mistake) bool { return !m.same && risk.setting().MatchString(m.setting()) }) {
			all = append(all, risk.warning)
		}
	}
	return safe.Join(all, " ")
}
