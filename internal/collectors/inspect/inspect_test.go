package inspect

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"hudidoctor/internal/hudi/logfile"
)

func block(instant string, record string) []byte {
	const schema = `{"type":"record","name":"r","fields":[{"name":"id","type":"string"}]}`
	return logfile.AppendAvroBlock(nil, map[logfile.HeaderKey]string{logfile.InstantTime: instant, logfile.Schema: schema},
		[][]byte{[]byte(record)})
}

func TestLog(t *testing.T) {
	good, failed := block("1", "\x0csecret"), block("2", "\x0csecret")
	torn := func(b []byte) []byte { return bytes.Clone(b[:len(b)-20]) }
	for name, c := range map[string]struct {
		file    []byte
		damaged bool
	}{
		"sound":                          {good, false},
		"a failed write's torn block":    {append(torn(failed), good...), false},
		"a torn block that was repeated": {append(torn(good), good...), false},
		"a commit's torn block":          {append(torn(good), failed...), true},
		"a record that overruns":         {block("1", "\x7esecret"), true},
	} {
		_, err := Log(c.file, func(instant string) bool { return instant == "1" })
		if _, damaged := errors.AsType[*Damage](err); damaged != c.damaged || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(block("1", "\x0csecret"))
	f.Add([]byte("PAR1\x00\x00\x00\x00PAR1"))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, _ := Log(data, func(string) bool { return true })
		if strings.Trim(first, "0123456789") != "" {
			t.Errorf("%q left the file", first)
		}
		_ = Base("f.parquet", bytes.NewReader(data), int64(len(data)), true)
	})
}
