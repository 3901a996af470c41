package policy

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/scrub"
	"hudidoctor/internal/privacy/shape"
)

func (m *masker) standIn(prefix, name string) string {
	switch {
	case m.names == nil || name == "":
		return name
	case m.bulk && (prefix == "file" || prefix == "id" || prefix == "checkpoint"):
		return m.names.OneOfMany(prefix, name)
	}
	return m.names.Of(prefix, name)
}

// name masks the name of a table, database, application, bucket, host or user. A metadata table is named after its table,
// and the database that every catalog has needs no creating.
func (m *masker) name(name string) string {
	if name == "default" {
		return name
	}
	if table, ok := strings.CutSuffix(name, "_metadata"); ok {
		return m.standIn("name", table) + "_metadata"
	}
	return m.standIn("name", name)
}

// title masks an application's name, which a client may have made of its SQL or of what it connects to.
func (m *masker) title(text string) string {
	text, isSQL := shape.BeforeSQL(text)
	text = scrub.Line(anyURL().ReplaceAllStringFunc(text, withoutCredentials))
	if isSQL {
		text += masked
	}
	return m.name(text)
}

var metaColumns = []string{
	"_hoodie_commit_time", "_hoodie_commit_seqno", "_hoodie_record_key", "_hoodie_partition_path", "_hoodie_file_name",
	"_hoodie_operation", "_hoodie_is_deleted",
}

// column masks a column's name, or a dotted path to a nested one.
func (m *masker) column(path string) string {
	return mapParts(path, ".", func(name string) string {
		if slices.Contains(metaColumns, name) {
			return name
		}
		if own, ok := strings.CutPrefix(name, "_hoodie_"); ok { // checks pass over such columns
			return "_hoodie_" + m.standIn("col", own)
		}
		return m.standIn("col", name)
	})
}

func mapParts(text, separator string, change func(string) string) string {
	parts := strings.Split(text, separator)
	for i, part := range parts {
		parts[i] = change(part)
	}
	return strings.Join(parts, separator)
}

// partition keeps a path's depth, its style, the order of its values at each level, and which of them are dates.
func (m *masker) partition(path string) string {
	if m.names == nil {
		return path
	}
	return m.knownPartitions.get(path, m.partitionLevels)
}

func (m *masker) partitionLevels(path string) string {
	levels := strings.Split(path, "/")
	units := hudi.DateUnits(levels)
	for i, level := range levels {
		if level == hudi.MetaFolder || level == "." || level == ".." {
			continue
		}
		column, value, hive := strings.Cut(level, "=")
		if !hive {
			value = level
		}
		if value != "" && !hudi.IsNullPartition(value) {
			value = m.names.InOrder(i, value) + units[i].Suffix()
		}
		levels[i] = value
		if hive {
			levels[i] = m.column(column) + "=" + value
		}
	}
	return strings.Join(levels, "/")
}

// checkpoint keeps what orders two checkpoints of one source. Each number is moved by a secret distance.
func (m *masker) checkpoint(value string) string {
	value = withoutCredentials(value)
	if m.names == nil {
		return value
	}
	c, ordered := hudi.ParseCheckpoint(value)
	if !ordered {
		return m.standIn("checkpoint", value)
	}
	for partition, offset := range c.Offsets { // each its own, or an idle partition at 0 would give the others away
		offset.Add(offset, new(big.Int).SetBytes(m.names.Sum("offset", c.Topic+","+strconv.Itoa(partition))[:12]))
	}
	c.Topic = m.name(c.Topic)
	return c.String()
}
