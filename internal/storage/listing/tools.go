package listing

import (
	"strings"

	"hudidoctor/internal/privacy/safe"
)

// The lines of the three tools. They mix with warnings, headings and totals, which are passed over.

var (
	errIncomplete = safe.NewError("the tool that made the listing reported an error, so files may be missing: list again")
	errCutLine    = safe.NewError("the line is cut short or changed")
)

// failures start the lines in which Hadoop, the AWS CLI, and gsutil or gcloud say that they gave up.
var failures = []string{
	"ls: ", "-ls: ", `Exception in thread "main"`,
	"An error occurred", "aws: [ERROR]", "fatal error:", "Could not connect to the endpoint", "Connect timeout on endpoint",
	"Read timeout on endpoint", "Connection was closed before",
	"ERROR: (gcloud", "CommandException:", "AccessDeniedException:", "ServiceException:",
}

// listerError recognises a tool's own failure. A file that vanished while Hadoop listed is not one.
func listerError(line string) error {
	if strings.HasPrefix(line, "PRE ") { // a folder, to the AWS CLI
		return errNotRecursive
	}
	for _, start := range failures {
		if strings.HasPrefix(line, start) && !strings.Contains(line, "No such file") && !strings.Contains(line, "does not exist") {
			return errIncomplete
		}
	}
	return nil
}

// isTotal recognises the sum with which gsutil, gcloud and `aws s3 ls --summarize` end.
func isTotal(line string) bool {
	return strings.HasPrefix(line, "TOTAL: ") || strings.HasPrefix(line, "Total Objects: ")
}

// fits reports whether s starts as pattern does, in which "9" is any digit.
func fits(s, pattern string) bool {
	if len(s) < len(pattern) {
		return false
	}
	for i := range len(pattern) {
		if s[i] != pattern[i] && (pattern[i] != '9' || s[i] < '0' || s[i] > '9') {
			return false
		}
	}
	return true
}

// hadoopLine reads what org.apache.hadoop.fs.shell.Ls prints. Owner and group may be blank or hold spaces.
//
//	-rw-r--r--   3 hive supergroup     435136 2024-01-15 10:30 hdfs://host/table/file
func hadoopLine(line string) (record, error) {
	const stamp = " 9999-99-99 99:99 "
	if len(line) < 10 || line[0] != '-' && line[0] != 'd' || strings.Trim(line[1:10], "rwxtT-") != "" || strings.Trim(line, "- ") == "" {
		return record{}, listerError(line)
	}
	for i := 10; i < len(line); i++ {
		if line[i] == ' ' && fits(line[i:], stamp) {
			r := record{line[i+len(stamp):], line[strings.LastIndexByte(line[:i], ' ')+1 : i], line[i+1 : i+len(stamp)-1]}
			r.path = strings.TrimRight(r.path, "\t")
			if line[0] == 'd' {
				r.path += "/"
			}
			return r, nil
		}
	}
	return record{}, errCutLine
}

// gsutilLine reads what gsutil and gcloud storage print.
//
//	435136  2024-01-15T10:30:00Z  gs://bucket/table/file
func gsutilLine(line string) (record, error) {
	const stamp = "  9999-99-99T99:99:99Z  "
	if i := strings.Index(line, "  "); i > 0 && fits(line[i:], stamp) && !strings.ContainsAny(line[:i], ",;|\t") {
		return record{line[i+len(stamp):], line[:i], line[i+2 : i+len(stamp)-2]}, nil
	}
	return record{}, listerError(line)
}

// awsLine reads what the AWS CLI prints, in the local time of its machine.
//
//	2024-01-15 10:30:00     435136 table/file
func awsLine(line string) (record, error) {
	const stamp = "9999-99-99 99:99:99 "
	if !fits(line, stamp) {
		return record{}, listerError(line)
	}
	size, path, _ := strings.Cut(strings.TrimLeft(line[len(stamp):], " "), " ")
	if !fits(size, "9") || strings.ContainsAny(size, ",;|\t") {
		return record{}, nil
	}
	if unit, _, _ := strings.Cut(path, " "); unit == "Bytes" || len(unit) == 3 && unit[1:] == "iB" {
		size += unit // --human-readable, which parseSize refuses
	}
	return record{path, size, line[:len(stamp)-1]}, nil
}
