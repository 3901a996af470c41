package policy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/hudi"
)

// opaqueExtras are entries that Hudi writes and whose presence tells the checks something. Their values are not kept.
var opaqueExtras = []string{"_hudi_streaming_sink_checkpoint", "HoodieMetadataKey", "kafka.commit.offsets"}

var releaseText = regexp.MustCompile(`^\d+\.\d+(\.\d+)?(-[A-Za-z]{1,10}(-?\d+)?)?$`)

func (m *masker) release(text string) string {
	if !releaseText.MatchString(text) {
		return keepIf(m.hidden && holdsStandIn().MatchString(text), text)
	}
	return m.version(text)
}

// extraMetadata keeps the entries of a commit's extra metadata that Hudi itself writes. Spark also copies in every
// write option that starts with "_", so any other entry is left out, key and all.
func (m *masker) extraMetadata(extras map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range extras {
		option, isOption := strings.CutPrefix(key, "config.")
		switch {
		case key == "schema":
			kept[key] = m.schema(value)
		case key == "latest_schema":
			kept[key] = m.internalSchema(value)
		case key == "savepointed_timestamps", key == "earliest_commit_to_not_archive": // of a clean
			kept[key] = mapParts(value, ",", instant)
		case slices.Contains(hudi.StreamerCheckpointKeys, key), slices.Contains(hudi.StreamerResetKeys, key):
			kept[key] = m.checkpoint(value)
		case slices.Contains(opaqueExtras, key):
			kept[key] = ""
			if value != "" {
				kept[key] = masked
			}
		case key == "flink_checkpoint_id":
			kept[key] = digits(value)
		case key == "hudi.version":
			kept[key] = m.release(value)
		case key == "engine":
			kept[key] = keepIf(slices.Contains([]string{"spark", "flink", "java"}, strings.ToLower(value)), value)
		case isOption && strings.HasPrefix(option, "hoodie."):
			kept["config."+m.configKey(option)] = m.configValue(option, value)
		}
	}
	return kept
}

// bundledExtras puts an empty entry in the place of each that is left out, so that a report on the bundle can count them.
func (m *masker) bundledExtras(extras map[string]string) map[string]string {
	kept := m.extraMetadata(extras)
	for i := range len(extras) - len(kept) {
		kept["withheld"+strconv.Itoa(i)] = ""
	}
	return kept
}
