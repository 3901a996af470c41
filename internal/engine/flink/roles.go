package flink

import (
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/shape"
)

// roles has the operator names of org.apache.hudi.sink.utils.Pipelines. A vertex joins those of its chain, and
// writers add their table, in later releases with its database:
//
//	bucket_assigner -> stream_write: db.orders -> Sink: clean_commits
var roles = map[string]facts.FlinkRole{
	"row_data_to_hoodie_record":  facts.RoleConvert,
	"index_bootstrap":            facts.RoleBootstrap,
	"batch_index_bootstrap":      facts.RoleBootstrap,
	"bucket_assigner":            facts.RoleAssign,
	"consistent_bucket_assigner": facts.RoleAssign,
	"file_sorter":                facts.RoleSort,
	"partition_key_sorter":       facts.RoleSort,
	"sorter":                     facts.RoleSort,
	"stream_write":               facts.RoleWrite,
	"hoodie_stream_write":        facts.RoleWrite,
	"bucket_write":               facts.RoleWrite,
	"consistent_bucket_write":    facts.RoleWrite,
	"hoodie_append_write":        facts.RoleWrite,
	"hoodie_bulk_insert_write":   facts.RoleWrite,
	"bucket_bulk_insert":         facts.RoleWrite,
	"index_write":                facts.RoleIndexWrite,
	"compact_plan_generate":      facts.RoleCompaction,
	"compact_task":               facts.RoleCompaction,
	"compact_commit":             facts.RoleCompaction,
	"cluster_plan_generate":      facts.RoleClustering,
	"clustering_task":            facts.RoleClustering,
	"clustering_commit":          facts.RoleClustering,
	"clean_commits":              facts.RoleClean,
}

// boundedOnly are operators that Hudi uses only when the input ends.
var boundedOnly = []string{"batch_index_bootstrap", "hoodie_bulk_insert_write", "bucket_bulk_insert"}

var operatorName = regexp.MustCompile(`^(?:Sink: )?([a-z_]+)(?:: ?([^\s:,]*)|$)`)

// valueStart finds where an operator's name goes on with a literal, a setting or an address.
var valueStart = regexp.MustCompile(`['"={@]|\bjdbc:|\w*://`)

// readName keeps a name up to its first value or SQL. Where that ends cannot be told, so after it only Hudi's operators stay.
func readName(vertex *facts.FlinkVertex, name string) {
	var kept []string
	cut := false
	for operator := range strings.SplitSeq(withoutArguments(name), " -> ") {
		operator = strings.TrimSpace(operator)
		plain, _ := shape.BeforeSQL(operator)
		if at := valueStart.FindStringIndex(plain); at != nil {
			plain = plain[:at[0]]
		}
		if m := operatorName.FindStringSubmatch(plain); !cut || m != nil && roles[m[1]] != "" {
			kept = append(kept, strings.TrimSpace(plain))
		}
		cut = cut || plain != operator
		for branch := range strings.SplitSeq(operator, ", ") {
			m := operatorName.FindStringSubmatch(branch)
			if m == nil || roles[m[1]] == "" {
				continue
			}
			role := roles[m[1]]
			vertex.Operators = append(vertex.Operators, m[1])
			if !slices.Contains(vertex.Roles, role) {
				vertex.Roles = append(vertex.Roles, role)
			}
			if role == facts.RoleWrite && m[2] != "" && m[2] != "Writer" { // the suffix of a sink
				vertex.Tables = append(vertex.Tables, m[2])
			}
		}
	}
	vertex.Name = strings.Join(kept, " -> ")
}

// withoutArguments drops what is in brackets, where Flink SQL puts expressions: "Calc(select=[a, 'b'])". The round
// ones of "a -> (b, c)" hold the branches of a chain, which stay.
func withoutArguments(name string) string {
	var out strings.Builder
	depth, quoted := 0, false
	for i, r := range name {
		switch {
		case r == '\'' && depth > 0:
			inWord := 'a' <= name[i-1] && name[i-1] <= 'z' // a column's name is not quoted, and may hold an apostrophe
			quoted = !quoted && !inWord
		case quoted:
		case r == '(' && depth == 0 && strings.HasSuffix(name[:i], "-> "):
		case r == '(', r == '[':
			depth++
		case r == ')', r == ']':
			depth = max(depth-1, 0)
		case depth == 0:
			out.WriteRune(r)
		}
	}
	return out.String()
}
