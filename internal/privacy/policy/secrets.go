package policy

import (
	"strings"

	"hudidoctor/internal/privacy/scrub"
)

// Scrubber returns a scrubber that also removes the values of the secret keys in the configs.
func Scrubber(configs ...map[string]string) *scrub.Scrubber {
	const shortest = 6 // a shorter one would be found in other words
	var secrets []string
	for _, config := range configs {
		for key, value := range config {
			value = strings.TrimSpace(value)
			if _, known := knownKeys[key]; !known && secretKey.MatchString(key) && len(value) >= shortest && !className.MatchString(value) {
				secrets = append(secrets, value)
			}
		}
	}
	return scrub.New(secrets...)
}
