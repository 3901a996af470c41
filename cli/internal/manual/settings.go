package manual

import (
	"fmt"
	"strings"

	"hudidoctor/internal/settings"
)

const settingsIntro = `# Settings

Each setting has one name. It is a flag, a key in the ` + "`--props`" + ` file with ` + "`" + settings.Prefix + "`" + ` in front, and a
key of ` + "`reporter.Options.Settings`" + ` in Go. A flag beats the file. A switch is turned off with ` + "`=false`" + `.
A path that starts with ` + "`~` or `~USER`" + ` is in that home folder, wherever it is given.

The file is in UTF-8 or UTF-16, and in Java's properties syntax or [another form](options.md). The rest of it is taken as the
job's options, which a table does not store: give them, and checks use your values instead of Hudi's defaults.

` + "```properties" + `
hoodie.write.diagnostic.reporter.fail.on=critical
hoodie.write.diagnostic.reporter.threshold.small-files.small_size=8MB
hoodie.index.type=BLOOM
hoodie.cleaner.commits.retained=48
` + "```\n"

// Settings returns docs/settings.md.
func Settings() string {
	var page strings.Builder
	page.WriteString(settingsIntro)
	var group settings.Group
	for _, d := range settings.Definitions {
		if d.Group != group {
			group = d.Group
			fmt.Fprintf(&page, "\n## %s\n\n| Flag | Name | Default | Meaning |\n|---|---|---|---|\n", group)
			if group == settings.Judging {
				page.WriteString("| `--threshold ID.NAME=VALUE` | `threshold.ID.NAME` | see [checks.md](checks.md) | change a check's threshold |\n")
			}
		}
		flag := ""
		if d.Flag != "" {
			flag = "`--" + d.Flag + "`"
		}
		fmt.Fprintf(&page, "| %s | `%s` | %s | %s |\n", flag, d.Name, d.Default, d.Help)
	}
	return page.String()
}
