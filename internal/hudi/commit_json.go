package hudi

import (
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/format/jsondepth"
	"hudidoctor/internal/privacy/safe"
)

var (
	errBadJSON = safe.NewError("the JSON is cut short or malformed")
	errTooDeep = safe.NewError("the JSON is nested deeper than the limit of 200")
)

// CheckJSON returns an error unless data is one well-formed JSON object within the limit on nesting.
func CheckJSON(data []byte) error {
	text := unsafe.String(unsafe.SliceData(data), len(data))
	switch {
	case !strings.HasPrefix(strings.TrimLeft(text, " \t\r\n"), "{"):
		return errNotCommit
	case jsondepth.Exceeded(text):
		return errTooDeep
	case !gjson.Valid(text):
		return errBadJSON
	}
	return nil
}

func readJSONCommit(data []byte, c *Commit, each func(string, *WriteStat)) error {
	if err := CheckJSON(data); err != nil {
		return err
	}
	for key, value := range gjson.Parse(unsafe.String(unsafe.SliceData(data), len(data))).ForEach {
		if key.Str == "partitionToWriteStats" {
			readJSONStats(value, each)
		} else {
			c.setJSON(key.Str, value)
		}
	}
	return nil
}

func (c *Commit) setJSON(key string, value gjson.Result) {
	switch key {
	case "operationType":
		c.Operation = strings.Clone(value.Str)
	case "compacted":
		c.Compacted = value.Bool()
	case "extraMetadata":
		c.ExtraMetadata = map[string]string{}
		for name, text := range members(value) {
			c.ExtraMetadata[strings.Clone(name.Str)] = strings.Clone(text.String())
		}
	case "partitionToReplaceFileIds":
		c.ReplacedIDs = map[string][]string{}
		for partition, list := range members(value) {
			var ids []string
			for _, id := range members(list) {
				ids = append(ids, strings.Clone(id.Str))
			}
			c.ReplacedIDs[strings.Clone(partition.Str)] = ids
		}
	}
}

// members iterates over an object or an array. gjson's own ForEach would yield a null as its only member.
func members(r gjson.Result) func(func(key, value gjson.Result) bool) {
	if r.Type != gjson.JSON {
		return func(func(key, value gjson.Result) bool) {}
	}
	return r.ForEach
}

func readJSONStats(byPartition gjson.Result, each func(string, *WriteStat)) {
	var s WriteStat
	for partition, list := range members(byPartition) {
		for _, stat := range members(list) {
			s.readJSON(stat)
			each(partition.Str, &s)
		}
	}
}

func (s *WriteStat) readJSON(stat gjson.Result) {
	*s = WriteStat{}
	for key, value := range members(stat) {
		s.setJSON(key.Str, value)
	}
}

func (s *WriteStat) setJSON(key string, value gjson.Result) {
	switch key {
	case "fileId":
		s.FileID = value.Str
	case "path":
		s.Path = value.Str
	case "prevCommit":
		s.PrevCommit = value.Str
	case "runtimeStats":
		for name, ms := range members(value) {
			s.setJSON(name.Str, ms)
		}
	default:
		if field := s.number(key); field != nil {
			*field = value.Int()
		}
	}
}
