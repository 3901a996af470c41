package drivers

import (
	"maps"
	"os"
	"strings"

	"hudidoctor/internal/storage"
)

// HadoopConf is a job's Hadoop settings, by their whole keys. Secrets are included.
type HadoopConf map[string]string

// Settings returns the drivers' settings that reach each store as the job does. They hold no secret.
func (c HadoopConf) Settings() map[string]string {
	all := map[string]string{}
	for hadoop, own := range c.byDriver {
		maps.Copy(all, hadoop.Settings(own))
	}
	return all
}

// UseCredentials makes the job's credentials, if it has any, those of this process. Unlike an inherited environment,
// what a Go program sets itself does not show in /proc.
func (c HadoopConf) UseCredentials() error {
	for hadoop, own := range c.byDriver {
		if err := setenv(hadoop.Credentials(own)); err != nil {
			return err
		}
	}
	return nil
}

// UseAsDefault is UseCredentials, and also makes the job's endpoints and regions hold where no flag or job file gives one.
func (c HadoopConf) UseAsDefault() error {
	for hadoop, own := range c.byDriver {
		if err := setenv(hadoop.Defaults(own)); err != nil {
			return err
		}
	}
	return c.UseCredentials()
}

// byDriver yields each driver that takes Hadoop's settings, with those that have its prefix.
func (c HadoopConf) byDriver(yield func(storage.Hadoop, map[string]string) bool) {
	for _, d := range All {
		if d.Hadoop.Prefix == "" {
			continue
		}
		own := map[string]string{}
		for key, value := range c {
			if name, ok := strings.CutPrefix(key, d.Hadoop.Prefix); ok {
				own[name] = value
			}
		}
		if !yield(d.Hadoop, own) {
			return
		}
	}
}

func setenv(variables map[string]string) error {
	for name, value := range variables {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
