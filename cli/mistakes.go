package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/format/shell"
	"hudidoctor/internal/settings"
)

// usageError puts one of cobra's errors on one line, and says where the help is.
func usageError(cmd *cobra.Command, args []string, err error) error {
	text, nearest, suggests := strings.Cut(strings.Join(strings.Fields(err.Error()), " "), " Did you mean this? ")
	switch unknown := strings.HasPrefix(text, "unknown command") && !cmd.HasParent(); {
	case suggests:
		text += " (did you mean " + strings.ReplaceAll(nearest, " ", " or ") + "?)"
	case unknown && args[0] == "version":
		text += " (did you mean --version?)"
	case unknown && strings.ContainsAny(args[0], `/\.`):
		text += " (did you mean report " + shell.Quote(args[0]) + "?)"
	}
	return fmt.Errorf("%s; see %s --help", text, strings.TrimSuffix(cmd.CommandPath(), " help"))
}

// arguments requires exactly the named arguments.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < len(names) {
			return fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(names[len(args):], " and "))
		}
		if len(args) == len(names) {
			return nil
		}
		for _, arg := range args {
			if _, err := settings.ParseBool(arg); err == nil {
				return fmt.Errorf("%s does not expect %q; a switch takes its value after =, as in --archive=false", cmd.Name(), arg)
			}
		}
		if cmd.Name() == "report" {
			return fmt.Errorf("report takes one table, and does not expect %q; audit takes many", args[len(names)])
		}
		return fmt.Errorf("%s does not expect %q", cmd.Name(), args[len(names)])
	}
}

// knownCommand is for help, whose arguments name a command.
func knownCommand(help *cobra.Command, args []string) error {
	_, _, err := help.Root().Find(args)
	return err
}

// explainFlag adds the nearest flag to the error for an unknown one, and keeps Go's words out of that for a number.
func explainFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		name := unknown.GetSpecifiedName()
		if format := cmd.Flags().Lookup("format"); format != nil && format.Value.Set(name) == nil {
			return fmt.Errorf("%w (did you mean --format %s?)", err, format.Value)
		}
		var known []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { known = append(known, "--"+f.Name) })
		return fmt.Errorf("%w%s", err, human.DidYouMean("--"+name, known))
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok && invalid.GetFlag().Value.Type() == "uint" {
		return fmt.Errorf("--%s cannot be %q: it is not a whole number of 0 or more", invalid.GetFlag().Name, invalid.GetValue())
	}
	return err
}
