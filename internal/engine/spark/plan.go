package spark

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
)

// A plan is the text of QueryExecution.explainString: "formatted" from Spark 3.1, "extended" before.
//
//	Arguments: org.apache.hudi.BaseDefaultSource@1a2b, [path=/t, hoodie.table.name=t], Append       DataFrame, formatted
//	SaveIntoDataSourceCommand org.apache.hudi.DefaultSource@1a2b, Map(path -> /t, ...), Append      DataFrame, extended
//	Execute InsertIntoHoodieTableCommand ... Arguments: Relation spark_catalog.db.t[id#1, ...]      SQL
//	Execute MergeIntoHoodieTableCommand                                                             names no table
//	Location: HoodieFileIndex [/t]                                                                  a scan
var (
	saveCommand = regexp.MustCompile(`(?m)org\.apache\.hudi\.\w*DefaultSource@\w+, (?:\[|Map\()(.*?)` +
		`([\])], (?:Append|Overwrite|ErrorIfExists|Ignore)\b.*)?$`)
	optionKey  = regexp.MustCompile(`(?:^|, )([A-Za-z][\w.-]*)(?:=| -> )`)
	sqlCommand = regexp.MustCompile(`Execute (InsertIntoHoodieTable|MergeIntoHoodieTable|UpdateHoodieTable|DeleteHoodieTable|` +
		`CreateHoodieTableAsSelect|TruncateHoodieTable|AlterHoodieTableDropPartition|CompactionHoodie\w+|CallProcedureHoodie)Command`)
	sqlTarget = regexp.MustCompile("(?:Arguments:|Command) (?:Relation ([\\w.]+)\\[|(?:`[^`]+`\\.)*`([^`]+)`)")
	hudiScan  = regexp.MustCompile(`Hoodie\w*FileIndex ?(?:\(\d+ paths\))?\[([^\],\n]+)|` +
		`Scan \w*(?:Snapshot|Incremental|Bootstrap\w*|BaseFileOnly)Relation\w*\(.*?\bpath -> ([^,)\n]+)`)
)

var otherCommand = text.Pattern(`Execute (\w*Hoodie\w*Command)`)

// readPlan takes from a plan what it writes and reads, if that is any Hudi table.
func readPlan(plan string) (x facts.SQLExecution, relevant bool) {
	if !strings.Contains(plan, "Hoodie") && !strings.Contains(plan, "hudi") {
		return x, false
	}
	if at := strings.Index(plan, "DefaultSource@"); at >= 0 {
		if m := saveCommand.FindStringSubmatch(lineAround(plan, at)); m != nil {
			readOptions(&x, m[1], m[2] != "")
		}
	}
	if at := strings.Index(plan, "Execute "); at >= 0 && !x.Writes {
		if m := sqlCommand.FindStringSubmatch(lineAround(plan, at)); m != nil {
			x.Service = strings.HasPrefix(m[1], "Call") || strings.HasPrefix(m[1], "Compaction")
			x.Writes = !x.Service
			x.Table = strings.Clone(targetOf(plan, m[1]+"Command"))
		} else if m := otherCommand().FindStringSubmatch(lineAround(plan, at)); m != nil {
			x.Command, x.Table = true, strings.Clone(targetOf(plan, m[1]))
		}
	}
	for line := range strings.Lines(plan) {
		if !strings.Contains(line, "FileIndex") && !strings.Contains(line, "path -> ") {
			continue
		}
		if m := hudiScan.FindStringSubmatch(line); m != nil && len(x.Reads) < 64 && !slices.Contains(x.Reads, m[1]+m[2]) {
			x.Reads = append(x.Reads, strings.Clone(m[1]+m[2]))
		}
	}
	return x, x.IsWrite() || x.Command || len(x.Reads) > 0
}

func lineAround(plan string, at int) string {
	line, _, _ := strings.Cut(plan[strings.LastIndexByte(plan[:at], '\n')+1:], "\n")
	return line
}

// targetOf looks only at the command's own node, which is its last mention and at most two lines after it.
func targetOf(plan, command string) string {
	lines := strings.SplitN(plan[strings.LastIndex(plan, command):], "\n", 4)
	m := sqlTarget.FindStringSubmatch(strings.Join(lines[:min(3, len(lines))], "\n"))
	if m == nil {
		return ""
	}
	return cmp.Or(m[2], m[1][strings.LastIndexByte(m[1], '.')+1:])
}

var (
	// moreFields ends a list of more options than spark.sql.debug.maxToStringFields, which is 25 by default.
	moreFields = regexp.MustCompile(`(?:^|, )\.\.\. \d+ more fields$`)
	// alwaysRedacted matches the keys whose values Spark hides by default. No check reads one.
	alwaysRedacted = regexp.MustCompile(`(?i)secret|password|token|access[.]?key|url`)
)

// readOptions splits at what looks like the next key, since values are not quoted. A list that is not closed was cut by
// spark.sql.maxPlanStringLength or by a line break in a value, and its last value is not to be trusted.
func readOptions(x *facts.SQLExecution, list string, closed bool) {
	x.Writes, x.Options, x.OptionsCut = true, map[string]string{}, !closed
	if at := moreFields.FindStringIndex(list); at != nil {
		list, x.OptionsCut = list[:at[0]], true
	}
	keys := optionKey.FindAllStringSubmatchIndex(list, -1)
	for i, at := range keys {
		end := len(list)
		if i+1 < len(keys) {
			end = keys[i+1][0]
		} else if !closed {
			break
		}
		key, value := list[at[2]:at[3]], list[at[1]:end]
		switch {
		case strings.HasSuffix(value, "(redacted)"):
			x.OptionsCut = x.OptionsCut || strings.HasPrefix(key, "hoodie.") && !alwaysRedacted.MatchString(key)
		case strings.EqualFold(key, "path"):
			x.Path = strings.Clone(value)
		case strings.HasPrefix(key, "hoodie.") && !strings.Contains(key, "sql") && !strings.Contains(key, "queries"),
			strings.HasPrefix(key, "hoodie.sql."), strings.HasPrefix(key, "hoodie.spark.sql."):
			x.Options[strings.Clone(key)] = strings.Clone(value)
		}
	}
	x.Table = cmp.Or(x.Options["hoodie.table.name"], x.Options["hoodie.datasource.write.table.name"])
}
