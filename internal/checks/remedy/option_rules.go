package remedy

import "hudidoctor/internal/privacy/safe"

// The cures of the rules on options. Each rule's case has Hudi take its own.
var (
	changeOptions = declare("change-options", Proven)
	removeOptions = declare("remove-options", Proven)
)

// Pair returns "key=value", as a line of a properties file.
func Pair(key, value string) safe.Text {
	return safe.Key(key) + "=" + safe.Setting(key, inProperties.Replace(value))
}

// ChangeOptions sets options of the job.
func (t Table) ChangeOptions(action safe.Text, pairs ...safe.Text) Step {
	step := t.options(changeOptions, action, pairs...)
	if t.facts.JobOnly { // there is no table whose version could be too old
		step.NotRun = !t.atLeast(0, 14)
	}
	return step
}

// RemoveOptions takes options out of the job.
func RemoveOptions(action safe.Text) Step { return removeOptions.say(action) }
