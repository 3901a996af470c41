// Package failures says why a job failed.
package failures
