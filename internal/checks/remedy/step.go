// Package remedy writes what a finding tells its reader to do. A remedy is a function of the table's facts, which gives
// its steps only where their preconditions hold.
//
// Every step is of a Kind. To add one, declare it beside the remedy that uses it, and give it a proof in
// integration/remedies: a test fails for a kind that is called proven and has none.
package remedy

import (
	"slices"

	"hudidoctor/internal/privacy/safe"
)

// Step is report.Step before masking.
type Step struct {
	ID                       string
	Action, Command, Warning safe.Text
	RunIn                    string
	NotRun                   bool
}

// Steps is a remedy.
type Steps = []Step

// Proof is what stands behind a kind of step.
type Proof int

// The proofs.
const (
	// Proven steps are run as printed by `make remedies`.
	Proven Proof = iota
	// NotRun steps cannot be run by it, and say so. They must not be able to destroy data.
	NotRun
	// Words only explain, or say where to look.
	Words
)

// Kind is one thing that a step can ask for.
type Kind struct {
	ID    string
	Proof Proof
}

// Kinds is every kind of step.
var Kinds []Kind

func declare(id string, proof Proof) Kind {
	Kinds = append(Kinds, Kind{id, proof})
	return Kinds[len(Kinds)-1]
}

// Where a command goes.
const (
	InSQL           = "Spark SQL"
	InPySpark       = "PySpark"
	InShell         = "shell"
	InWriterOptions = "writer options"
	InSparkConf     = "Spark conf"
	InFlinkConf     = "Flink conf"
)

// say is a step with no command.
func (k Kind) say(action safe.Text) Step {
	return Step{ID: k.ID, NotRun: k.Proof == NotRun, Action: action}
}

// run is a step whose command has the given lines.
func (k Kind) run(action safe.Text, in string, lines ...safe.Text) Step {
	step := k.say(action)
	step.Command, step.RunIn = safe.Join(lines, "\n"), in
	return step
}

func warn(step Step, warning safe.Text) Step {
	step.Warning = warning
	return step
}

var (
	note   = declare("note", Words)
	advice = declare("advice", NotRun)
)

// Note explains, or says where to look. It asks for no change.
func Note(text safe.Text) Step { return note.say(text) }

// Advice asks in words for a change that depends on the reader's job or cluster, and that cannot destroy data.
func Advice(text safe.Text) Step { return advice.say(text) }

// ask stands for a value that only the reader knows. SQL and Python do not parse with it, and Hudi refuses it as an option.
func ask(what safe.Text) safe.Text { return "<" + what + ">" }

// plainly writes a number or a switch.
func plainly[T int | int64 | bool](value T) safe.Text { return safe.Sprintf("%v", value) }

// sentences joins those that are not empty.
func sentences(all ...safe.Text) safe.Text {
	return safe.Join(slices.DeleteFunc(all, func(one safe.Text) bool { return one == "" }), " ")
}
