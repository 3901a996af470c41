package options

import (
	"hudidoctor/internal/checks/check"
	"hudidoctor/internal/checks/options/lint"
)

var _ = check.Register(check.Check{
	ID:       "option-ignored",
	Title:    "Hudi ignores an option because of its key",
	Needs:    check.NeedsBoth,
	JobAlone: true,
	Signal: `The job sets a key that is misspelt, is not in its release, is another engine's, is a property of the table, or stands
		where the write does not look. It is a warning if the option that was meant would change the data or a service. It is info if it
		would only tune the job or change nothing, if no key is near it, and for an old name that still works.`,
	Quiet: `Keys of other libraries, and the user's own keys for payloads, locks, sources and transformers. Whatever Hudi filled in itself.
		A key is no warning only because the source of a release before 0.15, or of Flink or Hudi Streamer, lacks it, unless Hudi
		itself dates it later.`,
	Remedy: `Set the key that this release and engine read, with the value translated.`,
	Run:    lint.Keys,
})

var _ = check.Register(check.Check{
	ID:       "option-value-wrong",
	Title:    "Hudi cannot read an option's value as it was meant",
	Needs:    check.NeedsBoth,
	JobAlone: true,
	Signal: `A value is not of the option's type, is in another unit, is outside its choices or in the wrong letter case, nearly names one
		of Hudi's classes, or holds quotes, spaces or a comment.`,
	Quiet:  `Variables and placeholders, the user's own classes, any letter case where Hudi takes it, and spaces in a properties file.`,
	Remedy: `Give the value as Hudi reads it.`,
	Run:    lint.Values,
})

var _ = check.Register(check.Check{
	ID:       "option-set-twice",
	Title:    "An option is set twice, to different values",
	Needs:    check.NeedsBoth,
	JobAlone: true,
	Signal:   `One file, map or statement gives a key two values, or the job gives them to the old and the new name of one option.`,
	Quiet:    `The same value twice. A write that overrides its session, and a file that overrides one that it includes.`,
	Remedy:   `Remove the one that has no effect, or give its value to the one that counts.`,
	Run:      lint.Repeats,
})
