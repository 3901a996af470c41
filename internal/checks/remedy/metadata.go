package remedy

import (
	"maps"
	"slices"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

var (
	dropMetadata         = declare("delete-metadata-table", Proven)
	dropMetadataByClient = declare("delete-metadata-table-by-client", Proven)
	useMetadata          = declare("use-metadata-table", Proven)
)

// RebuildMetadata deletes the metadata table, for the next write to build it from storage. It is left alone while files
// are missing: it is then all that makes queries fail, where a listing would silently give older rows.
func (t Table) RebuildMetadata() Steps {
	if files := t.facts.Files; files != nil && files.Missing.Count > 0 {
		return Steps{Note("Restore the missing files first, and report again. A metadata table that is built now would hide their loss.")}
	}
	if t.hasOrphans(func(o facts.Orphans) bool { return o.Visible && o.RolledBack }) {
		return Steps{Note("Take the steps of the finding orphan-files first, and report again. A listing of storage, or a metadata " +
			"table that is built from one, would show the rows of those files.")}
	}
	if !t.proven() {
		return Steps{Advice("Turn the metadata table off in every writer for one write, and then on again, which builds it anew.")}
	}
	settings := t.settings()
	settings.drop("hoodie.metadata.")
	settings.fixed(facts.MetadataEnabled.Key, "false")
	s := t.open(byName, settings)
	const action = "Delete the metadata table. The next write builds it again, which is slow with a record index."
	step := s.step(dropMetadata, action, s.callByName("delete_metadata_table"))
	if s.python {
		step = s.step(dropMetadataByClient, action, s.withClient(
			"jvm.org.apache.hudi.metadata.HoodieTableMetadataUtil.deleteMetadataTable(client.getConfig().getBasePath(), client.getEngineContext())",
		)...)
	}
	count := s.count()
	count.Action = "Note the number of rows and their checksum, as a listing of storage gives them."
	warning := safe.Text("This deletes .hoodie/metadata, which holds no rows. Indexes that were made with CREATE INDEX have to be made again.")
	if t.HasStrayFiles() {
		warning += " The new one will show the rows of the files in the finding orphan-files, so first see whether they belong."
	}
	return s.around(count, warn(step, warning), s.check())
}

// HasStrayFiles reports whether storage has files that no commit owns, and that a listing would take for committed.
func (t Table) HasStrayFiles() bool {
	return t.hasOrphans(func(o facts.Orphans) bool { return o.Visible })
}

func (t Table) hasOrphans(that func(facts.Orphans) bool) bool {
	return t.facts.Files != nil && slices.ContainsFunc(slices.Collect(maps.Values(t.facts.Files.Orphans)), that)
}

// UseMetadata turns the metadata table on.
func (t Table) UseMetadata(action safe.Text) Step {
	return t.options(useMetadata, action, t.pair(facts.MetadataEnabled, true))
}
