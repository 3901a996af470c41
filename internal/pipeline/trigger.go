package pipeline

import (
	"io"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/delivery"
	"hudidoctor/internal/privacy/safe"
	"hudidoctor/internal/privacy/standin"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
	"hudidoctor/reporter/report"
)

// Trigger is what asked for a report: Manual, Plugin or *Audit.
type Trigger interface {
	// inputs returns the options of the run, and what it shares with others.
	inputs() inputs
	// addPluginFacts tells the collectors where to get what the plugin saw in the writer.
	addPluginFacts(*run)
	// missingTable is given the error of a source that has no table. It returns that, a better one, or errTableNotCreated.
	missingTable(error) error
	// explainNoTable says what is at a place instead of a table, and what to do.
	explainNoTable(storage.Location, facts.NoTable) safe.Text
	// label sets the report's trigger and name, and may change where it is saved.
	label(*report.Report, *delivery.Plan)
}

// Options are what a user chooses for a run. reporter.Options documents them.
type Options struct {
	Settings     map[string]string
	WriterConfig map[string]string
	PropsFile    string
	Progress     func(Progress)
	Stdin        io.Reader // what "-" names; nil if nothing may
}

type inputs struct {
	Options
	writer   facts.Writer    // under what Options say of it
	opener   *drivers.Opener // nil for one of the run's own
	standIns *standin.Names  // nil to load and save the table's own
	earlier  EarlierReport   // may be nil
	bundle   bool            // make a bundle even if the report is not to be saved
}

// Manual is the trigger of a report that a user asks for, on the command line or from Go.
func Manual(o Options) Trigger { return manual{options: o} }

type manual struct {
	defaults
	options Options
}

func (m manual) inputs() inputs { return inputs{Options: m.options} }

// defaults is what a trigger does unless it has a method of its own.
type defaults struct{}

func (defaults) addPluginFacts(r *run) {
	if r.plan.Folder != nil {
		r.request.Engine.Plugin = r.readPluginReports
	}
}

func (defaults) missingTable(err error) error { return err }

func (defaults) explainNoTable(at storage.Location, found facts.NoTable) safe.Text {
	return explainNoTable(at, found)
}

func (defaults) label(*report.Report, *delivery.Plan) {}
