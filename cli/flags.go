package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hudidoctor/internal/checks"
	"hudidoctor/internal/pipeline"
	"hudidoctor/internal/settings"
)

// addSettings gives a command --props and the flags of the settings that it takes. They fill in the returned options.
func addSettings(cmd *cobra.Command, takes func(settings.Definition) bool) *pipeline.Options {
	o := &pipeline.Options{Settings: map[string]string{}}
	cmd.Flags().StringVar(&o.PropsFile, "props", "",
		"read the job's options, and settings, from `FILE`: properties, code, SQL, a command, YAML or JSON")
	for _, d := range settings.Definitions {
		if d.Flag == "" || !takes(d) {
			continue
		}
		f := cmd.Flags().VarPF(&settingFlag{d, o.Settings}, d.Flag, "", d.Help)
		setGroup(cmd, d.Group, d.Flag)
		if d.Switch {
			f.NoOptDefVal = "true"
		}
		if d.Choices != nil {
			complete(cmd, d.Flag, d.Choices)
		}
	}
	return o
}

// setGroup lists flags under a heading of the help.
func setGroup(cmd *cobra.Command, group settings.Group, flags ...string) {
	for _, name := range flags {
		cmd.Flags().Lookup(name).Annotations = map[string][]string{groupAnnotation: {string(group)}}
	}
}

func inGroups(groups ...settings.Group) func(settings.Definition) bool {
	return func(d settings.Definition) bool { return slices.Contains(groups, d.Group) }
}

func complete(cmd *cobra.Command, flag string, words []string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // each flag is new
}

// settingFlag passes its text on as it is. Package settings validates it, as it does the text of a file.
type settingFlag struct {
	settings.Definition
	values map[string]string
}

func (f *settingFlag) Set(text string) error {
	if earlier := f.values[f.Name]; f.List && earlier != "" {
		text = earlier + "," + text
	}
	f.values[f.Name] = text
	return nil
}

func (f *settingFlag) String() string { return f.Default }

func (f *settingFlag) Type() string {
	if f.Switch {
		return "bool"
	}
	return "value"
}

// addCheckFlags adds --threshold, and completion for it and for --skip.
func addCheckFlags(cmd *cobra.Command, o *pipeline.Options) {
	cmd.Flags().Func("threshold", "change a check's threshold, as `ID.NAME=VALUE`; may be repeated", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("it is not ID.NAME=VALUE")
		}
		o.Settings[settings.Threshold(strings.ToLower(strings.TrimSpace(name)))] = value
		return nil
	})
	setGroup(cmd, settings.Judging, "threshold")
	var thresholds []string
	for _, c := range checks.All {
		for _, t := range c.Thresholds {
			thresholds = append(thresholds, c.ID+"."+t.Name+"=")
		}
	}
	completions := cobra.FixedCompletions(thresholds, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace)
	_ = cmd.RegisterFlagCompletionFunc("threshold", completions) // the flag is new
	complete(cmd, "skip", checks.IDs())
}

// choiceFlag is one word out of a few, in any letter case.
type choiceFlag struct {
	value   string
	choices []string
}

// addFormat adds --format, whose default is the first of the formats.
func addFormat(cmd *cobra.Command, formats ...string) *string {
	f := &choiceFlag{formats[0], formats}
	cmd.Flags().Var(f, "format", "print as `FORMAT`: "+strings.Join(formats, ", "))
	complete(cmd, "format", formats)
	return &f.value
}

func (f *choiceFlag) Set(text string) error {
	f.value = strings.ToLower(strings.TrimSpace(text))
	if !slices.Contains(f.choices, f.value) {
		return fmt.Errorf("it is not one of %s", strings.Join(f.choices, ", "))
	}
	return nil
}

func (f *choiceFlag) String() string { return f.value }

func (f *choiceFlag) Type() string { return "choice" }
