package message

import (
	"strings"
	"testing"
	"unicode/utf8"

	"hudidoctor/internal/privacy/known"
)

// table has the column amount, and one instant and file. Other names are put in angle brackets.
type table struct{}

func (table) Own(word string) (string, bool) {
	switch word {
	case "amount":
		return "col1", true
	case "20260102030405678", "f1-0_0-1-2_20260102030405678.parquet":
		return word, true
	}
	return "", false
}

func (table) Column(name string) string { return "<" + name + ">" }
func (table) Key(key string) string     { return unlessKnown(known.Key.Has(key), key) }

func (table) Class(name string) string {
	return unlessKnown(known.Class.Has(name) || known.Class.Has(name[:strings.LastIndexByte(name, '.')]), name)
}

func unlessKnown(isKnown bool, name string) string {
	if isKnown {
		return name
	}
	return "<" + name + ">"
}

// nameless hides what table puts in brackets.
type nameless struct{ table }

func (nameless) Column(string) string { return "" }
func (nameless) Key(string) string    { return "" }
func (nameless) Class(string) string  { return "" }

func TestMask(t *testing.T) {
	for _, c := range [][2]string{
		{"Unknown versionCode:8"},
		{"Unsupported table version code: 10."},
		{"Failed to upsert for commit time 20260102030405678"},
		{"Failed to upsert for commit time 20990102030405678", "Failed to upsert for commit time 99999999999999999"},
		{"Parquet/Avro schema mismatch: Avro field 'amount' not found", "Parquet/Avro schema mismatch: Avro field 'col1' not found"},
		{"Null-value for required field: t_record.amount", "Null-value for required field: <t_record>.col1"},
		{"Found double, expecting array"},
		{
			"Duplicate key found for insert statement, key is: 20260102030405678",
			"Duplicate key found for insert statement, key is: 99999999999999999",
		},
		{"{TYPE_MISMATCH: x}", "{TYPE_MISMATCH: a}"},
		{
			"No such file or directory: s3a://lake/t/day=7/f1-0_0-1-2_20260102030405678.parquet",
			"No such file or directory: s3a://aaaa/a/aaa=9/f1-0_0-1-2_20260102030405678.parquet",
		},
		{
			`[CAST_INVALID_INPUT] The value 'amount' of the type "STRING" cannot be cast to "DOUBLE" because it is malformed. ` +
				`If necessary set "spark.sql.ansi.enabled" to "false" to bypass this error.`,
			`[CAST_INVALID_INPUT] The value 'aaaaaa' of the type "STRING" cannot be cast to "DOUBLE" because it is malformed. ` +
				`If necessary set "spark.sql.ansi.enabled" to "false" to bypass this error.`,
		},
		{
			`recordKey value: "4711" for field: "amount" cannot be null or empty.`,
			`recordKey value: "9999" for field: "col1" cannot be null or empty.`,
		},
		{
			`recordKey values: "amount:7,id:" for fields: [amount, id] cannot be entirely null or empty.`,
			`recordKey values: "aaaaaa:9,aa:" for fields: [col1, <id>] cannot be entirely null or empty.`,
		},
		{"Ordering value is null for record: amount 20260102030405678", "Ordering value is null for record: aaaaaa 99999999999999999"},
		{"Unable to parse input partition field: 20260102030405678", "Unable to parse input partition field: 99999999999999999"},
		{"Record key field 'amount' does not exist in the input record", "Record key field 'col1' does not exist in the input record"},
		{"Field t.amount has no default value and is non-nullable", "Field <t>.col1 has no default value and is non-nullable"},
		{"reader union lacking writer type: STRING for field: 't.amount'", "reader union lacking writer type: STRING for field: '<t>.col1'"},
		{
			"Table version (NINE) and Writer version (EIGHT) do not match for table at: /t",
			"Table version (NINE) and Writer version (EIGHT) do not match for table at: /a",
		},
		{"Hudi 1.x release only supports table version greater than version 6 or above. Please upgrade table from version 5 to 6"},
		{"Timeout(300000ms) while waiting for instants [20260102030405678]"},
		{"Task 3 in stage 5.0 failed 4 times, most recent failure: Lost task 3.3 in stage 5.0 (TID 77) (ip-10-1 executor 2)",
			"Task 3 in stage 5.0 failed 4 times, most recent failure: Lost task 3.3 in stage 5.0 (TID 77) (aa-99-9 executor 2)"},
		{
			"Container killed by YARN for exceeding memory limits. " +
				"5.6 GB of 5.5 GB physical memory used. Consider boosting spark.executor.memoryOverhead.",
		},
		{
			"Slow Down (Service: Amazon S3; Status Code: 503; Error Code: SlowDown; Request ID: 4F)",
			"Slow Down (Service: Amazon S3; Status Code: 503; Error Code: SlowDown; Request ID: 9A)",
		},
		{"'void org.apache.spark.sql.execution.datasources.PartitionedFile.<init>(java.lang.String, long)'"},
		{"org.apache.spark.Partition.<init>(JLjava/lang/String;)V", "org.apache.spark.Partition.<init>(JLjava/lang/String;)A"},
		{"'a long story'", "'a aaaa aaaaa'"},
		{"Unable to load class com.acme.etl.MyPayload", "Unable to load class <com.acme.etl.MyPayload>"},
		{"org/apache/hudi/DefaultSource"},
		{"java.io.IOException: Broken pipe"},
		{"balance 1234.50 for Ann", "aaaaaaa 9999.99 aaa Aaa"},
		{"bad row 'exit code 137' and 'com.acme.Name'", "aaa aaa 'aaaa aaaa 999' aaa 'aaa.aaaa.Aaaa'"},
		{"bad row {\"amount\": 20260102030405678}", "aaa aaa {\"col1\": 99999999999999999}"},
		{"jdbc:x://ann:pw@spark.acme.com/amount", "aaaa:a://aaa:aa@aaaaa.aaaa.aaa/col1"},
		{"spark.acme.com fs.s3a.bucket.mine.endpoint [A_B]", "aaaaa.aaaa.aaa aa.a9a.aaaaaa.aaaa.aaaaaaaa [A_A]"},

		// None of these is in phrases.txt.
		{"Cannot encode decimal with precision 34 as max precision 30. This is after safely adjusting scale from 0 to required 15"},
		{
			"Cannot encode decimal with precision 20110412 as max precision 123-45-6789",
			"Cannot encode decimal with precision 99999999 as max precision 999-99-9999",
		},
		{"Failed to rollback /lake/t commits 20260102030405678", "Failed to rollback /aaaa/a commits 20260102030405678"},
		{"Ann commits 20260102030405678", "Aaa aaaaaaa 20260102030405678"},
		{"HoodieLogFile{pathStr='a', fileLen=9} could not be read. Did not find the magic bytes at the start of the block"},
		{
			"You can explicitly invalidate the cache in Spark by running 'REFRESH TABLE " +
				"tableName' command in SQL or by recreating the Dataset/DataFrame involved.",
		},
		{"Jane Doe lives in New York", "Aaaa Aaa aaaaa aa Aaa Aaaa"},
		{"Commit instant [20260102030405678] has no marker: Ohio", "Commit instant [20260102030405678] has no aaaaaa: Aaaa"},
		{`bad row "Did not find the magic bytes at the start of the block"`, `aaa aaa "Aaa aaa aaaa aaa aaaaa aaaaa aa aaa aaaaa aa aaa aaaaa"`},
		{"/ann/could not be read", "/aaa/aaaaa aaa aa aaaa"},
		{"status COMPLETED, a string", "aaaaaa AAAAAAAAA, a aaaaaa"},
		{"state.ohio hoodie.index.type hoodie.index.tipe", "aaaaa.aaaa hoodie.index.type <hoodie.index.tipe>"},
		{"acme.etl.MyPayload", "<acme.etl.MyPayload>"},
		{"ann.marie.Lee", "aaa.aaaaa.Aaa"},
		{"Avro field 'voucher' not found", "Avro field '<voucher>' not found"},
		{
			"[UNRESOLVED_COLUMN.WITH_SUGGESTION] A column or function parameter with name `amont` cannot be resolved. " +
				"Did you mean one of the following? [`amount`].",
			"[UNRESOLVED_COLUMN.WITH_SUGGESTION] A column or function parameter with name `<amont>` cannot be resolved. " +
				"Did you mean one of the following? [`col1`].",
		},
		{
			"The value of hoodie.index.type should be one of BLOOM,SIMPLE, but was Ann",
			"The value of hoodie.index.type should be one of BLOOM,SIMPLE, but was Aaa",
		},
		{
			"No enum constant org.apache.hudi.index.HoodieIndex.IndexType.BLOM",
			"No enum constant <org.apache.hudi.index.HoodieIndex.IndexType.BLOM>",
		},
		{`Not in union ["null","string"]: string (field=amount)`, `Not in union ["null","string"]: aaaaaa (field=col1)`},
		{"[NO_SUCH_ERROR] `ann`", "[AA_AAAA_AAAAA] `aaa`"},
		{
			`Ordering value is null for record: {"amount": null, "ann": "amount", "name": 20260102030405678}`,
			`Ordering value is null for record: {"col1": null, "aaa": "aaaaaa", "aaaa": 99999999999999999}`,
		},
		{
			`writerSchema: {"type":"record","name":"t","fields":[{"name":"tax","doc":"Ann's",` +
				`"default":"date","type":{"type":"fixed","size":16,"logicalType":"decimal","precision":38}}`,
			`writerSchema: {"type":"record","name":"<t>","fields":[{"name":"<tax>","doc":"Aaa'a",` +
				`"default":"aaaa","type":{"type":"fixed","size":16,"logicalType":"decimal","precision":38}}`,
		},
		{"executor 20110412, exit code 123-45-6789", "executor 99999999, exit code 999-99-9999"},
	} {
		if c[1] == "" {
			c[1] = c[0]
		}
		if got := Mask(c[0], table{}); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

var planted = []string{
	"CNRY65d40d841f8985", "ann.lee@mail.example", "4111111111111111", "wJalr/K7MDENG+bPxRfi", "Müller", "eyJhbGci.eyJzdWIi.SflKxw",
}

// Every phrase is tried with a value in each slot that can take one, and before and after it.
func TestNoPhraseLetsAValueThrough(t *testing.T) {
	for line := range strings.Lines(phraseList) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		fill := func(value string) string {
			return strings.NewReplacer("%n", "7", "%u", "GB", "%a", value, "%c", value, "%l", value, "%w", value, "%v", value).Replace(line)
		}
		if text := fill("a"); strings.ReplaceAll(Mask(text, table{}), "<a>", "a") != text {
			t.Errorf("%q does not survive: %q", text, Mask(text, table{}))
		}
		for _, value := range planted {
			for _, text := range []string{value + " " + fill(value) + " " + value, fill("'"+value+"'") + value, fill(value) + `: "` + value} {
				if got := Mask(text, nameless{}); strings.Contains(got, value[2:6]) {
					t.Errorf("%q became %q", text, got)
				}
			}
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add("The value '", "' of the type \"STRING\"")
	f.Add("Found ", ", expecting int {a} `b` s3://c/d=e")
	f.Fuzz(func(t *testing.T, before, after string) {
		const value = "4f1d9aCNRY"
		got := Mask(before+" "+value+" "+after, nameless{})
		if !utf8.ValidString(got) || strings.Contains(got, value) && !strings.Contains(before+after, value) {
			t.Errorf("became %q", got)
		}
	})
}
