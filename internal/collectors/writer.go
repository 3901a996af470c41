package collectors

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"hudidoctor/internal/engine/joboptions"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// joinWriterSide adds what the engine, the plugin and the user have said of the writer.
func (p *pass) joinWriterSide() {
	p.joinEngine()
	p.joinWriter()
	p.noteUnreadOptions()
	p.noteOtherTablesFailure()
	if f := p.engine.plugin.Failure; f != nil {
		p.joinFailure(*f)
		if !p.AfterWrite {
			p.note(safe.Sprintf("The last failed write is from the plugin's report on it. It failed %s.", p.ago(f.Last)))
		}
	}
}

// noteOtherTablesFailure is for someone who gave a trace with the wrong table, and would get no word on it.
func (p *pass) noteOtherTablesFailure() {
	others := func(f facts.Failure) bool { return f.Ended && !f.Recovered && f.Owner == facts.OwnerOtherTable }
	if e := p.table.Engine; e != nil && !p.AfterWrite && slices.ContainsFunc(e.Failures, others) {
		p.note("The job failed on another table, which this report does not judge. Report on that table, or with no TABLE.")
	}
}

func (p *pass) ago(t time.Time) safe.Text { return safe.Duration(max(p.AsOf.Sub(t), 0)) + " ago" }

// joinWriter settles the writer's config and Hudi version. What the user gave beats the engine, and the engine beats
// the plugin's saved report and the newest commit, since another job may have made those.
func (p *pass) joinWriter() {
	recorded := recordedWriter(p.recorded.newestExtras)
	var saved, engine facts.Writer
	if w := p.engine.plugin; !w.Saved.IsZero() && w.TableVersion == p.table.Config.Version() { // after an upgrade it is another writer
		saved = joboptions.FromWriteConfig(w.Writer.Config)
		saved.HudiVersion = w.Writer.HudiVersion
		p.note(safe.Sprintf("The writer's config is from the plugin's report of %s.", p.ago(w.Saved)))
	}
	if e := p.table.Engine; e != nil && (e.Table.MatchedBy != "" || p.table.JobOnly) {
		engine = joboptions.FromEngine(e)
	}
	p.table.Writer = p.Writer.Over(engine.Over(saved))
	p.table.Writer.Config = facts.Layered(recorded.Config, p.table.Writer.Config)
	p.table.Writer.HudiVersion = cmp.Or(p.Writer.HudiVersion, engine.HudiVersion, recorded.HudiVersion, saved.HudiVersion)
	given := p.Settings.HudiVersion
	if given != "" && !p.AfterWrite && engine.HudiVersion != "" && !strings.HasPrefix(engine.HudiVersion, given) {
		p.note(safe.Sprintf("The application runs Hudi %s, but it is judged as %s, which --hudi-version gives.",
			safe.Version(engine.HudiVersion), safe.Version(given)))
	}
	if engine.Partial && p.table.Writer.Partial {
		p.note("Spark's plan shows only some of the write's options, so the rest are unknown. " +
			"Give them with --props, or raise spark.sql.debug.maxToStringFields in the job.")
	}
}

var versionText = regexp.MustCompile(`^\d+\.\d+(\.\d+)?(-[A-Za-z]+(-?\d+)?)?$`)

// recordedWriter returns the Hudi version and the few options that releases after 1.2 put into each commit.
func recordedWriter(extras map[string]string) facts.Writer {
	w := facts.Writer{Config: map[string]string{}}
	for key, value := range extras {
		if option, ok := strings.CutPrefix(key, "config."); ok {
			w.Config[option] = value
		}
	}
	if version := extras["hudi.version"]; versionText.MatchString(version) {
		w.HudiVersion = version
	}
	return w
}
