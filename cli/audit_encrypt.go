package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"hudidoctor/internal/audit/jasypt"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/settings"
)

func encryptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "encrypt",
		Short: "Encrypt a value for a job file, as ENC(...)",
		Long: `Encrypt a value for a job file, as Gobblin does with Jasypt, and print it as ENC(...).

What is not given is asked for without echo, or read from stdin, a line each: the master password, then the value.
Both of Jasypt's ciphers are weak, and are there for compatibility. Prefer ${env:NAME} in a job file.`,
		Example: `  hudi-doctor encrypt -f /etc/hudi-doctor/master.key
  hudi-doctor encrypt -f /etc/hudi-doctor/master.key -s < password.txt`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // it may be the secret, so it is not quoted
				return errors.New("encrypt takes its value with -p, or asks for it")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	master := flags.StringP("master", "m", "", "the `MASTER` password; other users can see a command line")
	file := flags.StringP("key-file", "f", "", "take the master password from the first line of `FILE`")
	plain := flags.StringP("plain", "p", "", "the `PLAIN` value to encrypt")
	strong := flags.BoolP("strong", "s", false, "use Triple DES, which needs encrypt.use.strong.encryptor=true in the job")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		lines := bufio.NewReader(text.NewReader(io.LimitReader(cmd.InOrStdin(), 1<<20)))
		switch {
		case flags.Changed("master") && *file != "":
			return settings.Errorf("-m and -f each give the master password: use one of them")
		case *file != "":
			*master, err = jasypt.ReadMaster(*file)
		case !flags.Changed("master"):
			*master, err = ask(cmd, lines, "master password")
		}
		if err == nil && !flags.Changed("plain") {
			*plain, err = ask(cmd, lines, "value to encrypt")
		}
		if err != nil {
			return err
		}
		value, err := jasypt.Encrypt(*plain, *master, jasypt.Strength(*strong))
		if err != nil {
			return settings.Errorf("%w", err)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "ENC(%s)\n", value)
		return err
	}
	return cmd
}

// ask reads one line. On a terminal it turns the echo off, and on again even after Ctrl-C.
func ask(cmd *cobra.Command, lines *bufio.Reader, what string) (string, error) {
	read := func() (string, error) { return lines.ReadString('\n') }
	if in, ok := cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(in.Fd())) {
		state, err := term.GetState(int(in.Fd()))
		if err != nil {
			return "", err
		}
		defer func() {
			_ = term.Restore(int(in.Fd()), state) // there is nothing else to try
			tell(cmd, "")
		}()
		fmt.Fprintf(cmd.ErrOrStderr(), "The %s: ", what)
		read = func() (string, error) {
			line, err := term.ReadPassword(int(in.Fd()))
			return string(line), err
		}
	}
	answer := make(chan string, 1)
	go func() {
		line, _ := read() // the last line needs no ending, and a failure leaves it empty
		answer <- strings.TrimRight(line, "\r\n")
	}()
	select {
	case <-cmd.Context().Done():
		return "", cmd.Context().Err()
	case line := <-answer:
		if line == "" {
			return "", settings.Errorf("no %s was given", what)
		}
		return line, nil
	}
}
