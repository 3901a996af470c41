package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"hudidoctor/internal/audit"
	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/format/properties"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/process/version"
	"hudidoctor/internal/service"
	"hudidoctor/internal/service/api"
	"hudidoctor/internal/service/catalog"
	"hudidoctor/internal/settings"
)

const serveExitCodes = `  0  stopped by a signal
  1  the history could not be opened, or the address could not be listened on
  2  a mistake in the command line, or in the top folder's .properties file`

const tokenVariable = "HUDI_DOCTOR_TOKEN"

// serveRun is the flags of serve.
type serveRun struct {
	service.Options
	server                   api.Options
	jobs, history, tokenFile string
	logFormat, logLevel      choiceFlag
}

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve --jobs DIR",
		Short: "Run jobs on schedules and events, and serve every table's health",
		Long: `Run the jobs of a folder on their schedules, on Hudi's commit callbacks and on metastore notifications. Serve
the latest health of every table as pages, as JSON and as Prometheus metrics.

Changed job files are loaded as it runs. A second serve on the same history stands by, and takes over when the
first one ends. Logs go to stderr. The first SIGINT or SIGTERM lets runs finish, and a second stops at once.`,
		Example: `  hudi-doctor serve --jobs /etc/hudi-doctor/jobs
  hudi-doctor serve --jobs jobs --listen :8443 --token-file token --tls-cert cert.pem --tls-key key.pem
  hudi-doctor serve --jobs jobs --history mysql://doctor@db.example.com/doctor --log-format json`,
		Annotations: map[string]string{exitAnnotation: serveExitCodes},
		Args:        arguments(),
	}
	r, flags := &serveRun{
		logFormat: choiceFlag{"text", []string{"text", "json"}}, logLevel: choiceFlag{"info", []string{"debug", "info", "warn", "error"}},
	}, cmd.Flags()
	flags.StringVar(&r.jobs, "jobs", "", "run the jobs in and below `DIR`")
	flags.StringVar(&r.history, "history", "", historyHelp+" (default: job.history.store.url, or else in the state folder)")
	flags.StringVar(&r.server.Address, "listen", "127.0.0.1:8080", "listen on `ADDR`; beyond loopback it needs a token")
	flags.StringVar(&r.tokenFile, "token-file", "", "ask every client for the token in `FILE` (default: the value of "+tokenVariable+")")
	flags.StringVar(&r.server.CertFile, "tls-cert", "", "serve HTTPS, with the certificate chain in the PEM `FILE`")
	flags.StringVar(&r.server.KeyFile, "tls-key", "", "the certificate's private key is in the PEM `FILE`")
	flags.IntVar(&r.MaxRuns, "max-runs", 8, "run at most `N` jobs at once")
	flags.IntVar(&r.Parallel, "parallel", 0, "let each run read `N` tables at once (default: as in audit)")
	flags.DurationVar(&r.Lease, "lease", 30*time.Second, "let a standby take over when this process has hung for `TIME`")
	flags.DurationVar(&r.StopTimeout, "stop-timeout", 20*time.Second, "when stopping, let runs go on for `TIME`")
	flags.Var(&r.logFormat, "log-format", "log as `FORMAT`: text, json")
	flags.Var(&r.logLevel, "log-level", "log from `LEVEL` up: debug, info, warn, error")
	complete(cmd, "log-format", r.logFormat.choices)
	complete(cmd, "log-level", r.logLevel.choices)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		r.Log = r.logger(cmd.ErrOrStderr())
		return r.run(cmd.Context())
	}
	return cmd
}

func (r *serveRun) logger(w io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(r.logLevel.value)) // the flag takes only names of levels
	if r.logFormat.value == "json" {
		return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level}))
	}
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: level}))
}

func (r *serveRun) run(ctx context.Context) (err error) {
	switch {
	case r.jobs == "":
		return settings.Errorf("serve needs --jobs DIR (see hudi-doctor serve --help)")
	case r.MaxRuns < 1 || r.Parallel < 0:
		return settings.Errorf("--max-runs and --parallel are 1 or more")
	case r.Lease < time.Second || r.StopTimeout < 0:
		return settings.Errorf("--lease is 1s or more, and --stop-timeout is 0s or more")
	}
	if r.server.Token, err = readToken(r.tokenFile); err != nil {
		return err
	}
	if r.Folder, err = service.OpenFolder(r.jobs); err != nil {
		return err
	}
	source, err := audit.HistorySource(r.history, r.Folder.Root())
	if err != nil {
		return err
	}
	if strings.EqualFold(source.URL, audit.NoHistory) {
		return settings.Errorf("serve keeps its schedules and its catalog in the history, so that cannot be none")
	}
	server, err := api.Listen(r.server)
	if err != nil {
		return err
	}
	defer server.Close()
	if r.History, err = history.Open(ctx, source); err != nil {
		return err
	}
	defer r.History.Close()
	if r.Catalog, err = catalog.Open(ctx, r.History); err != nil {
		return err
	}
	return r.serve(ctx, server)
}

// serve stops the server before the service, so that every callback that was accepted gets into the queue.
func (r *serveRun) serve(ctx context.Context, server *api.Server) error {
	host, _ := os.Hostname() // it is only shown to people, as the leader's name
	r.Name = fmt.Sprintf("%s, process %d", cmp.Or(host, "localhost"), os.Getpid())
	jobs := service.New(r.Options)
	r.Log.Info("listening", "url", server.URL(), "version", version.Number)

	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { jobs.Run(working) })
	err := server.Serve(ctx, api.Sources{Service: jobs, Catalog: r.Catalog, History: r.History, Log: r.Log})
	r.Log.Info("stopping")
	stop()
	running.Wait()
	r.Log.Info("stopped")
	return err
}

func readToken(file string) (string, error) {
	if file == "" {
		return strings.TrimSpace(os.Getenv(tokenVariable)), nil
	}
	data, err := properties.ReadFile(file)
	token := strings.TrimSpace(text.Decode(data))
	if err == nil && (token == "" || strings.ContainsAny(token, "\r\n")) {
		err = errors.New("it must hold one line, which is the token")
	}
	if err != nil {
		return "", settings.Errorf("cannot use --token-file %s: %w", file, err)
	}
	return token, nil
}
