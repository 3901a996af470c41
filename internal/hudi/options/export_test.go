package options

// SourceRelease returns the version of the source that the options of Flink, Hudi Streamer and the clouds were read from.
func SourceRelease() string { return header("source") }
