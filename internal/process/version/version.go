// Package version names this release.
package version

// Number is the release's version. The linker may set it.
var Number = "0.1.0"
