// Package manual writes the reference of the checks and the settings from the values that run, for the checks command
// and for docs/.
package manual

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"hudidoctor/internal/checks/check"
)

const textWidth = 100

// Checks writes checks as "json", "markdown" or "text". As text, one is explained and several are listed.
func Checks(out io.Writer, shown []*check.Check, format string) error {
	w := bufio.NewWriter(out)
	switch {
	case format == "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(shown); err != nil {
			return err
		}
	case format == "markdown":
		checksMarkdown(w, shown)
	case len(shown) == 1:
		explain(w, shown[0])
	default:
		for _, c := range shown {
			fmt.Fprintf(w, "%-29s%s\n", c.ID, c.Title)
		}
		fmt.Fprintln(w, "\nRun hudi-doctor checks ID for a check's rule, remedy and thresholds.")
	}
	return w.Flush()
}

type paragraph struct{ heading, text string }

func paragraphs(c *check.Check) []paragraph {
	all := []paragraph{{"Needs", string(c.Needs) + "."}, {"Fires when", c.Signal}, {"Stays quiet for", c.Quiet}, {"Remedy", c.Remedy}}
	if len(c.Causes) > 0 {
		all = append(all, paragraph{"May be caused by", "`" + strings.Join(c.Causes, "`, `") + "`."})
	}
	return all
}

func explain(w io.Writer, c *check.Check) {
	fmt.Fprintf(w, "%s: %s\n", c.ID, c.Title)
	for _, p := range paragraphs(c) {
		fmt.Fprintf(w, "\n%s\n%s\n", p.heading, wrap(p.text, "  "))
	}
	if len(c.Thresholds) > 0 {
		fmt.Fprintf(w, "\nThresholds (--threshold %s.NAME=VALUE)\n", c.ID)
	}
	for _, t := range c.Thresholds {
		fmt.Fprintf(w, "  %s = %s\n%s\n", t.Name, t.Default, wrap(t.Doc, "      "))
	}
}

func wrap(text, indent string) string {
	var lines []string
	line := indent
	for word := range strings.FieldsSeq(text) {
		if line != indent && len(line)+len(word) > textWidth {
			lines, line = append(lines, strings.TrimRight(line, " ")), indent
		}
		line += word + " "
	}
	return strings.Join(append(lines, strings.TrimRight(line, " ")), "\n")
}

func checksMarkdown(w io.Writer, shown []*check.Check) {
	if len(shown) > 1 {
		fmt.Fprint(w,
			"# Checks\n\nWritten by `hudi-doctor checks --format markdown`. [findings.md](findings.md) has the rules that all checks share.\n\n")
		fmt.Fprint(w, "| Check | Finds | Needs |\n|---|---|---|\n")
		for _, c := range shown {
			fmt.Fprintf(w, "| [`%s`](#%[1]s) | %s | %s |\n", c.ID, c.Title, c.Needs)
		}
	}
	for _, c := range shown {
		fmt.Fprintf(w, "\n## %s\n\n%s.\n\n", c.ID, c.Title)
		for _, p := range paragraphs(c)[1:] {
			fmt.Fprintf(w, "- **%s:** %s\n", p.heading, p.text)
		}
		if len(c.Thresholds) > 0 {
			fmt.Fprint(w, "\n| Threshold | Default | Meaning |\n|---|---|---|\n")
		}
		for _, t := range c.Thresholds {
			fmt.Fprintf(w, "| `%s` | %s | %s |\n", t.Name, t.Default, t.Doc)
		}
	}
}
