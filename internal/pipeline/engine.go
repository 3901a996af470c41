package pipeline

import (
	"context"
	"errors"
	"os"

	"hudidoctor/internal/collectors"
	"hudidoctor/internal/engine/flink"
	"hudidoctor/internal/engine/logs"
	"hudidoctor/internal/engine/restclient"
	"hudidoctor/internal/engine/spark"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/settings"
	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/drivers"
)

// engineSources returns the sources that the settings name, or else what the reader has recorded.
func (r *run) engineSources(ctx context.Context) (sources collectors.EngineSources, err error) {
	s := r.settings
	sources.Table = r.reader.location()
	if !s.EngineInfo {
		return sources, nil
	}
	switch named := s.SparkURL+s.FlinkURL+s.EventLog+s.Logs != ""; {
	case named && r.policy.StandIns:
		return sources, settings.Errorf("this bundle has stand-ins for names, so no application can be matched with it: " +
			"its owner has to make it with --spark, --event-log, --flink or --logs")
	case !named:
		if sources.Joined, err = r.reader.recordedEngine(ctx); err != nil {
			damage := err
			sources.Application = func(context.Context) (*facts.Engine, error) { return nil, damage }
		}
		return sources, nil
	case s.SparkURL != "":
		sources.Application, err = overHTTP("--spark", s.SparkURL, s.App, "HUDI_DOCTOR_SPARK", spark.ReadURL)
	case s.FlinkURL != "":
		sources.Application, err = overHTTP("--flink", s.FlinkURL, s.FlinkJob, "HUDI_DOCTOR_FLINK", flink.ReadURL)
	case s.EventLog != "":
		sources.Application, err = fromStorage(r.opener, "--event-log", s.EventLog,
			func(ctx context.Context, store storage.Store, path string) (*facts.Engine, error) {
				return spark.ReadEventLog(ctx, store, path, s.App)
			})
	}
	if err == nil && s.Logs != "" {
		sources.Logs, err = fromStorage(r.opener, "--logs", s.Logs, logs.ReadLogs)
	}
	return sources, err
}

func overHTTP(
	flag, address, choice, envPrefix string, read func(context.Context, string, string, restclient.Options) (*facts.Engine, error),
) (func(context.Context) (*facts.Engine, error), error) {
	if _, err := restclient.ParseURL(address); err != nil {
		return nil, settings.Errorf("%s: %w", flag, err)
	}
	return func(ctx context.Context) (*facts.Engine, error) {
		return read(ctx, address, choice, restclient.FromEnv(envPrefix, os.Getenv))
	}, nil
}

// fromStorage opens a store at the parent of a place, since the place may be a file or a folder.
func fromStorage[T any](
	opener *drivers.Opener, flag, place string, read func(context.Context, storage.Store, string) (T, error),
) (func(context.Context) (T, error), error) {
	location, err := drivers.Parse(place)
	if _, unsupported := errors.AsType[*drivers.UnsupportedSchemeError](err); unsupported {
		return nil, settings.Errorf("%s: %w; copy it to disk first", flag, err)
	} else if err != nil {
		return nil, settings.Errorf("%s: %w", flag, err)
	}
	path := ""
	if parent, ok := location.Parent(); ok {
		location, path = parent, location.Base()
	}
	return func(ctx context.Context) (result T, err error) {
		store, err := opener.Store(ctx, location)
		if err != nil {
			return result, err
		}
		return read(ctx, store, path)
	}, nil
}
