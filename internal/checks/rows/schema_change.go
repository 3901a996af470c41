package rows

import (
	"slices"
	"strings"

	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "schema-incompatible-change",
	Title: "A commit changed the schema in a way that breaks readers",
	Needs: check.NeedsTable,
	Signal: `In a write of the active timeline, a field was dropped, changed only in letter case, changed
		type outside Hudi's promotions, or was added with neither null nor a default.`,
	Quiet: `New nullable fields; widening; Hudi's meta fields; record names; commits with no schema; changes that
		schema-on-read tracks; an overwrite of the whole table; a schema that Hudi refused, which is ` + "`write-failed`.",
	Remedy: `Give each batch all of the table's columns, and have Hudi refuse one that has not. Change columns on purpose through
		schema-on-read.`,
	Run: findSchemaIncompatibleChange,
})

type schemaChange struct {
	instant               string
	field, what, from, to safe.Text
}

// columnType is the Type of a hudi.Column, which has only words of Avro's.
type columnType string

func (columnType) SafeValue() {}

func typeOf(c hudi.Column) safe.Text { return safe.Of(columnType(c.Type)) }

func findSchemaIncompatibleChange(t check.Table) check.Result {
	changes := schemaChanges(t)
	if len(changes) == 0 {
		r := check.NotChecked(t.NeedContent(facts.KindWrite))
		if t.Traces == nil && slices.ContainsFunc(t.Writes(), func(a *facts.Action) bool { return a.Does("ALTER_SCHEMA") }) {
			return r.Or(check.NoTraces)
		}
		return r
	}
	c := changes[0]
	f := check.Finding{Since: t.Clock.Time(c.instant)}
	f.Subject = safe.Instant(c.instant)
	f.Summary = safe.Sprintf("In commit %s, the field `%s` %s.%s", safe.Instant(c.instant), c.field, c.what,
		check.InAll(len(changes), "changes"))
	f.Evidence = check.Evidence{"change_count": len(changes),
		"changes": measure.Each(measure.Examples(changes), func(c schemaChange) check.Evidence {
			return check.Evidence{"instant": safe.Instant(c.instant), "field": c.field, "from": c.from, "to": c.to}
		})}
	f.Consequence = "Old and new files now disagree. Queries and compactions that meet both can fail, and a rewritten file loses a " +
		"dropped column's values."
	f.Remedy = t.Cure().KeepSchema()
	return check.Found(f)
}

func schemaChanges(t check.Table) []schemaChange {
	var changes []schemaChange
	var text string
	var before []hudi.Column
	for _, a := range t.Timeline.Completed(facts.KindWrite) {
		if a.Unread { // it may have overwritten the table, or made the change through schema-on-read
			text, before = "", nil
		}
		// A delete carries whatever its keys came in.
		if a.Write == nil || a.Write.Schema == text || a.Does("DELETE", "DELETE_PARTITION") {
			continue
		}
		columns, ok := hudi.Columns(a.Write.Schema)
		altered := a.Does("ALTER_SCHEMA") && (t.Traces == nil || t.Traces.SchemaHistory)
		switch {
		case !ok:
			continue
		case overwritesAll(t, a):
			changes = nil
		case before != nil && !a.Archived && !a.Write.SchemaTracked && !altered:
			changes = append(changes, compareSchemas(a.Time, before, columns)...)
		}
		text, before = a.Write.Schema, columns
	}
	return changes
}

func overwritesAll(t check.Table, a *facts.Action) bool {
	unpartitioned := len(t.Config.PartitionFields()) == 0 && a.Write.Largest.Name == "" // old properties name no fields
	return a.Does("INSERT_OVERWRITE_TABLE") || unpartitioned && a.Does("INSERT_OVERWRITE")
}

func compareSchemas(instant string, before, now []hudi.Column) []schemaChange {
	name := func(path []string) string { return strings.Join(path, ".") }
	index := func(columns []hudi.Column) map[string]hudi.Column {
		byName := map[string]hudi.Column{}
		for _, c := range columns {
			byName[strings.ToLower(name(c.Path))] = c
		}
		return byName
	}
	// A field inside one that came or went is no change of its own.
	hasParent := func(in map[string]hudi.Column, c hudi.Column) bool {
		_, ok := in[strings.ToLower(name(c.Path[:len(c.Path)-1]))]
		return ok || len(c.Path) == 1
	}
	var changes []schemaChange
	add := func(c hudi.Column, what, from, to safe.Text) {
		changes = append(changes, schemaChange{instant, safe.Column(name(c.Path)), what, from, to})
	}
	old, current := index(before), index(now)
	for _, c := range before {
		switch next, kept := current[strings.ToLower(name(c.Path))]; {
		case !kept && hasParent(current, c):
			add(c, "was dropped", typeOf(c), "absent")
		case !kept:
		case next.Path[len(next.Path)-1] != c.Path[len(c.Path)-1]:
			add(c, "changed only in letter case", safe.Column(name(c.Path)), safe.Column(name(next.Path)))
		case !hudi.Promotes(c.Type, next.Type):
			add(c, "changed from "+typeOf(c)+" to "+typeOf(next), typeOf(c), typeOf(next))
		}
	}
	for _, c := range now {
		if _, known := old[strings.ToLower(name(c.Path))]; !known && !c.Optional && hasParent(old, c) {
			add(c, "was added with neither null nor a default", "absent", typeOf(c))
		}
	}
	return changes
}
