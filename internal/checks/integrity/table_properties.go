package integrity

import (
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

var _ = check.Register(check.Check{
	ID:    "table-properties-damaged",
	Title: "hoodie.properties is missing or damaged",
	Needs: check.NeedsTable,
	Signal: `Beside a timeline, the file is missing, empty, lacks the table's name or fails its checksum, which is critical;
		or an update left its backup behind. The report carries on from the backup, or from what the timeline shows.`,
	Quiet:  `No checksum below table version 4; an update in progress; a file that may not be read.`,
	Remedy: `Copy the backup back, or restore an earlier object version. Exempt the table from bucket expiry rules.`,
	Run:    findTablePropertiesDamaged,
})

const (
	propertiesPath = hudi.MetaFolder + "/" + hudi.PropertiesFile
	backupPath     = hudi.MetaFolder + "/" + hudi.BackupFile
)

func findTablePropertiesDamaged(t check.Table) check.Result {
	p := t.Properties
	var f check.Finding
	f.Subject, f.Evidence = propertiesPath, check.Evidence{"path": safe.Path(propertiesPath), "backup": p.Backup}
	switch {
	case p.Fault == "" && !p.Backup && p.Inferred:
		return check.NotChecked(check.NoProperties)
	case p.Fault == "" && !p.Backup:
		return check.Result{}
	case p.Fault == "":
		f.Summary = "An update of hoodie.properties was cut short, and left its backup behind."
		f.Consequence = "Readers would fall back to the older settings in it if the file itself were lost."
		f.Remedy = t.Cure().MoveOut("The file itself is sound, so move the backup out.", "", backupPath)
	case p.FromBackup:
		f.Severity, f.Summary = check.Critical, "hoodie.properties "+p.Fault+". Its backup is sound, and this report used it."
		f.Consequence = "Some engines and older releases cannot open the table, and the backup is now the only copy."
		f.Remedy = t.Cure().ReplaceByBackup(backupPath, propertiesPath)
	default:
		f.Severity, f.Summary = check.Critical, "hoodie.properties "+p.Fault+", and there is no sound backup."
		f.Consequence = "Hudi cannot open the table, so every read and write fails. A Spark write in overwrite mode would delete it."
		f.Remedy = t.Cure().RewriteProperties()
	}
	return check.Found(f)
}
