package diff

import (
	"cmp"

	"hudidoctor/reporter/report"
)

// SameGap reports whether a check could not run for the same cause both times.
func SameGap(a, b report.NotChecked) bool { return codeOf(a) == codeOf(b) }

func codeOf(gap report.NotChecked) string {
	return cmp.Or(gap.Code, storedWithoutCode[gap.Reason], gap.Reason)
}

// storedWithoutCode has the code of each reason that 0.1.0 stored in reports, baselines and histories.
var storedWithoutCode = map[string]string{
	"hoodie.properties could not be read":                                                   "properties-unread",
	"left out with --skip":                                                                  "skipped",
	"needs Spark's stages":                                                                  "no-stages",
	"needs a listing of storage, not of the metadata table":                                 "no-storage-listing",
	"needs a listing of the table's files":                                                  "no-listing",
	"needs a sample of record keys":                                                         "no-keys",
	"needs engine data":                                                                     "no-engine",
	"needs file times, which this copy of the table has lost":                               "no-file-times",
	"needs the Flink job":                                                                   "no-flink",
	"needs the time at which this copy was made":                                            "no-copy-time",
	"needs the writer's config":                                                             "no-options",
	"neither the class path nor the logs name the job's Hudi release":                       "release-unnamed",
	"only part of the application could be seen":                                            "engine-partly-read",
	"part of .hoodie could not be listed":                                                   "meta-folder-unlisted",
	"part of the table could not be read":                                                   "table-partly-read",
	"replace commits in the older part of the archive were not read":                        "archive-deferred",
	"some instants could not be read":                                                       "instants-unread",
	"the application shows no write to this table":                                          "no-write-to-table",
	"the engine's data could not be read":                                                   "engine-unread",
	"the file system lock does not work on S3, and a copy does not show where the table is": "store-unknown",
	"the metadata table is not in this copy of .hoodie":                                     "no-metadata-table",
	"the metadata table's index was not compared with storage":                              "metadata-not-validated",
}
