package manual

import (
	"fmt"
	"slices"
	"strings"

	"hudidoctor/internal/checks/failures"
	"hudidoctor/internal/privacy/safe"
)

const failuresIntro = `# Failures

Written from the catalogue in ` + "`internal/checks/failures`" + `. Search this page for the words of your error, or let the program do it:

` + "```sh\nhudi-doctor report TABLE --logs driver.log --props job.properties\n```" + `

It looks at the whole chain of causes, takes the entry that fits best, and fills in the column, option, file or instant.
The table and the options make the answer more exact; neither is needed. The finding's evidence names the entry.

Of the %d entries, %d are proven: real Hudi threw the error in the [case](development.md#cases) named, and then took the cure.
One marked **not run** is built from the source of what throws it, and its cure is printed as not run.
`

const addingAnEntry = "\n## Adding an entry\n\n" +
	"1. Write a [case](development.md#cases) in which Hudi throws the error and then takes the cure. Where that cannot be played,\n" +
	"   compose a trace from the source instead.\n" +
	"2. Add an `Entry` to the `entries_*.go` of its area. `entry.go` describes its parts, and `slots.go` what it can take from a message.\n" +
	"3. Run `go test ./internal/checks/failures ./cli/casetest`. If masking hides a sign, add its words to\n" +
	"   `internal/privacy/message/signs.txt`.\n" +
	"4. Run `go test ./cli/internal/manual -update`, which writes this page.\n"

// Failures returns the page that lists the catalogue of failures.
func Failures() string {
	var page strings.Builder
	entries, proven, area := failures.Entries(), 0, ""
	for _, e := range entries {
		if e.Area.Title != area {
			area = e.Area.Title
			fmt.Fprintf(&page, "\n## %s\n", area)
		}
		fmt.Fprintf(&page, "\n### %s\n\n```text\n%s\n```\n\n", e.ID, strings.Join(errorTexts(e), "\n"))
		fmt.Fprintf(&page, "- **Cause:** %s\n- **Cure:** %s", general(e.Cause), general(e.Cure))
		for _, pair := range e.Options {
			fmt.Fprintf(&page, " `%s`", general(pair))
		}
		if e.Warning != "" {
			fmt.Fprintf(&page, "\n- **Beware:** %s", general(e.Warning))
		}
		if e.Case == "" {
			page.WriteString("\n- **Not run.**\n")
			continue
		}
		proven++
		fmt.Fprintf(&page, "\n- **Case:** `%s`\n", strings.Join(strings.Fields(e.Case), "`, `"))
	}
	return fmt.Sprintf(failuresIntro, len(entries), proven) + page.String() + addingAnEntry
}

// general writes a template with each slot's name in capitals.
func general(template safe.Text) string {
	return failures.Fill(template, func(name string) safe.Text { return safe.Undeclared(strings.ToUpper(name)) }).Unmasked()
}

// errorTexts writes each sign as the line of a trace that shows it.
func errorTexts(e *failures.Entry) (lines []string) {
	for _, sign := range e.Signs {
		line := strings.Trim(sign.Class+": "+general(sign.Text), ": ")
		if line == "" {
			line = string(sign.Kind)
		}
		if sign.With != "" {
			line += "  (with " + general(sign.With) + ")"
		}
		if sign.Frame != "" {
			line += "  (at " + sign.Frame + ")"
		}
		lines = append(lines, strings.TrimSpace(strings.NewReplacer("\t", " ", "\n", " ").Replace(line)))
	}
	return slices.Compact(lines)
}
