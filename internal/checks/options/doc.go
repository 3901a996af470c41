// Package options checks the job's options.
package options
