//go:build !unix

package disk

import "io/fs"

const noFollow = 0

// owners returns nothing on Windows, where a file inherits its folder's list of readers.
func owners(fs.FileInfo) (owner, group int, known bool) { return 0, 0, false }
