package logfile

import (
	"slices"

	"hudidoctor/internal/format/avro"
	"hudidoctor/internal/format/cursor"
	"hudidoctor/internal/privacy/safe"
)

// The content of a delete block (HoodieDeleteBlock):
//
//	int32 content version | int32 length | the keys
//
// In versions 1 and 2 the keys are a Java array in Kryo's encoding. In version 3 they are a bare datum of
// HoodieDeleteRecordList.avsc, which the file does not hold. Its ordering value is only skipped here, so each
// branch of that union needs the right place and encoding, and nothing more.
const deleteSchema = `{"type":"record","name":"List","fields":[{"name":"records","type":{"type":"array","items":
 {"type":"record","name":"Delete","fields":[
  {"name":"key","type":["null","string"]},
  {"name":"partition","type":["null","string"]},
  {"name":"ordering","type":["null","boolean","int","long","float","double","bytes","string",
   {"type":"record","name":"Date","fields":[{"name":"value","type":"int"}]},
   {"type":"record","name":"Decimal","fields":[{"name":"value","type":"bytes"}]},
   {"type":"record","name":"Time","fields":[{"name":"value","type":"long"}]},
   {"type":"record","name":"Timestamp","fields":[{"name":"value","type":"long"}]},
   {"type":"record","name":"Array","fields":[{"name":"values","type":["null",{"type":"array","items":
    ["null","boolean","int","long","float","double","bytes","string","Date","Decimal","Time","Timestamp",
     {"type":"record","name":"LocalDate","fields":[{"name":"value","type":"int"}]}]}]}]}]}]}}}]}`

// An empty array in Kryo: a class given by name, whose last character has its high bit set, "not null", and the
// length plus one. Every file group of a metadata table up to Hudi 0.13 starts with one.
var emptyKryoArrays = []string{
	"\x01\x00[Lorg.apache.hudi.common.model.HoodieKey\xbb\x01\x01",
	"\x01\x00[Lorg.apache.hudi.common.model.DeleteRecord\xbb\x01\x01",
}

// ErrKryo is for a delete block of Hudi 0.13 or earlier that is not empty. Its encoding depends on the writer's classes.
var ErrKryo = safe.NewError("a delete block is in Kryo, the encoding of Hudi 0.13 and earlier")

var errDeleteVersion = safe.NewError("a delete block has an unknown version")

// DeletedKeys returns the record keys of a Delete block.
func (b Block) DeletedKeys() ([]string, error) {
	if b.Type != Delete {
		return nil, errBlockType
	}
	c := cursor.Bytes{Rest: b.Content}
	version, data := c.Int32(), sized(&c)
	switch {
	case c.Short:
		return nil, errContent
	case version == contentVersion:
		return avroKeys(data)
	case version != 1 && version != 2:
		return nil, errDeleteVersion
	case slices.Contains(emptyKryoArrays, string(data)):
		return nil, nil
	}
	return nil, ErrKryo
}

func avroKeys(data []byte) ([]string, error) {
	schema, err := avro.Parse([]byte(deleteSchema))
	if err != nil {
		return nil, err
	}
	var list struct {
		Records []struct {
			Key string `avro:"key"`
		} `avro:"records"`
	}
	rest, err := schema.Decode(data, &list)
	if err != nil {
		return nil, err
	}
	if len(rest) > 0 {
		return nil, errContent
	}
	keys := make([]string, len(list.Records))
	for i, record := range list.Records {
		keys[i] = record.Key
	}
	return keys, nil
}
