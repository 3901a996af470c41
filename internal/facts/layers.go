package facts

import "maps"

// renamed is the options that have two keys.
var renamed = []Option{
	CleanAsync, CleanPolicy, CleanIncremental, CleanEvery, CommitsRetained, HoursRetained, VersionsRetained, FailedWrites,
}

// Layered merges writer configs, of which a later one beats an earlier, under whichever key of a renamed option each has.
func Layered(configs ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, config := range configs {
		for _, o := range renamed {
			if _, given := (Writer{Config: config}).Text(o); given {
				delete(merged, o.Key)
				delete(merged, o.Key1x)
			}
		}
		maps.Copy(merged, config)
	}
	return merged
}
