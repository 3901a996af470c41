package collectors

// MaxFiles lets a test reach the limit with a small table.
var MaxFiles = &maxFiles
