package remedy

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/safe"
)

// setting is one option of a session.
type setting struct {
	key   string
	value safe.Text
	plain bool // SQL's SET takes it without quotes
	asked bool // the value says what to fill in
}

// settings are in the order in which they are printed.
type settings []setting

var (
	plainValue = regexp.MustCompile(`^[\w.,:/@+=$-]+$`)
	// The form of a switch or a number.
	keyword = regexp.MustCompile(`^(?i:true|false)$|^\d{1,12}$`)
)

// fixed sets a value that this package chose.
func (s *settings) fixed(key string, value safe.Text) {
	s.put(setting{key: key, value: value, plain: true})
}

func (s *settings) ask(key string, what safe.Text) {
	s.put(setting{key: key, value: ask(what), asked: true})
}

// copy sets a value from the table or the writer, unless it is empty. One that a saved report has masked is asked for.
func (s *settings) copy(key, value string, as func(string) safe.Text) {
	switch {
	case value == "":
	case value == "<masked>":
		s.ask(key, "value in the writers' options")
	case as != nil:
		s.put(setting{key: key, value: as(value), plain: plainValue.MatchString(value)})
	case keyword.MatchString(value), strings.HasPrefix(value, "org.apache.hudi."):
		s.copy(key, value, func(string) safe.Text { return safe.Setting(key, value) })
	default:
		s.copy(key, value, safe.Name)
	}
}

// choice sets one of Hudi's constants, if the value is among them.
func (s *settings) choice(key, value string, choices ...string) {
	if value = strings.ToUpper(value); slices.Contains(choices, value) {
		s.fixed(key, safe.Word(value))
	}
}

func (s *settings) put(next setting) {
	if at := slices.IndexFunc(*s, func(other setting) bool { return other.key == next.key }); at >= 0 {
		(*s)[at] = next
	} else {
		*s = append(*s, next)
	}
}

func (s *settings) drop(prefixes ...string) {
	*s = slices.DeleteFunc(*s, func(one setting) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(one.key, prefix) })
	})
}

func columnList(names string) safe.Text {
	return safe.Join(safe.Each(splitList(names), safe.Column), ",")
}

// settings returns what makes a session treat the table as its own writers do. Whatever is left to Hudi's defaults
// could merge rows in another order, drop an index, upgrade the table, or clean and archive by another retention.
func (t Table) settings() settings {
	var s settings
	t.addMerging(&s)
	t.addIndex(&s)
	t.addMetadata(&s)
	s.fixed("hoodie.write.table.version", plainly(t.facts.Config.Version()))
	s.fixed("hoodie.write.auto.upgrade", "false")
	s.fixed("hoodie.clean.automatic", "false")
	s.fixed("hoodie.archive.automatic", "false")
	t.addLock(&s)
	return s
}

// ordering returns the fields by which readers choose between two versions of a row.
func (t Table) ordering() []string {
	return splitList(t.stored("hoodie.table.ordering.fields", "hoodie.table.precombine.field"))
}

// The merge strategies that Hudi has built in (HoodieRecordMerger): by event time, by commit time, and by payload.
var builtInStrategies = []string{
	"", "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5", "ce9acb64-bde0-424c-9b91-f6ebba25356d", "00000000-0000-0000-0000-000000000000",
}

// addMerging follows the table and not the writer where the two differ, since queries do.
func (t Table) addMerging(s *settings) {
	if ordering := strings.Join(t.ordering(), ","); ordering != "" {
		s.copy("hoodie.datasource.write.precombine.field", ordering, columnList)
		s.copy("hoodie.payload.ordering.field", ordering, columnList)
	} else if t.mergeOnRead() && !t.atLeast(1, 0) { // or else a column named ts would order the rows
		s.fixed("hoodie.payload.ordering.field", "_hoodie_no_ordering")
	}
	s.copy("hoodie.datasource.write.payload.class", t.stored("hoodie.compaction.payload.class"), nil)
	s.choice("hoodie.write.record.merge.mode", t.stored("hoodie.record.merge.mode"), "COMMIT_TIME_ORDERING", "EVENT_TIME_ORDERING", "CUSTOM")

	strategyKey, classesKey := "hoodie.datasource.write.record.merger.strategy", "hoodie.datasource.write.record.merger.impls"
	classes := t.given("hoodie.write.record.merge.custom.implementation.classes", classesKey)
	if strategy := t.stored("hoodie.record.merge.strategy.id", "hoodie.compaction.record.merger.strategy"); !slices.Contains(builtInStrategies, strategy) {
		s.copy(strategyKey, strategy, nil)
		s.ask(classesKey, "class of the writers' record merger")
		s.copy(classesKey, classes, nil)
	}
	if traces := t.facts.Traces; traces != nil && traces.SchemaHistory {
		s.fixed("hoodie.schema.on.read.enable", "true")
		if t.mergeOnRead() && !t.atLeast(1, 0) { // whose vectorized reader fails on such a table
			s.fixed("spark.sql.parquet.enableVectorizedReader", "false")
		}
	}
	if t.OneComplexKey() {
		s.fixed(ComplexKeyValidation, "false") // services keep the stored keys, so there is nothing to validate
	}
}

// The options that say how the complex key generator spells a key of one field.
const (
	ComplexKeyEncoding   = "hoodie.write.complex.keygen.new.encoding"
	ComplexKeyValidation = "hoodie.write.complex.keygen.validation.enable"
)

// OneComplexKey reports whether releases differ in how they spell the table's keys.
func (t Table) OneComplexKey() bool {
	return t.facts.Config.ComplexKeys() && len(t.facts.Config.RecordKeyFields()) == 1
}

func (t Table) consistentHashing() bool {
	engine := t.given("hoodie.index.bucket.engine")
	if engine != "" {
		return strings.EqualFold(engine, "CONSISTENT_HASHING")
	}
	return t.facts.Traces != nil && t.facts.Traces.BucketIndex && t.facts.Files != nil && !t.facts.Bucketed()
}

func (t Table) bucketed() bool {
	return t.facts.Bucketed() || t.consistentHashing() || strings.EqualFold(t.given(facts.IndexType.Key, "index.type"), "BUCKET")
}

const bucketHashField = "hoodie.bucket.index.hash.field"

// addIndex leaves out the indexes that Spark does not have, or that need a server.
func (t Table) addIndex(s *settings) {
	if !t.bucketed() {
		s.choice(facts.IndexType.Key, t.given(facts.IndexType.Key), "SIMPLE", "GLOBAL_SIMPLE", "BLOOM", "GLOBAL_BLOOM",
			"RECORD_INDEX", "RECORD_LEVEL_INDEX", "GLOBAL_RECORD_LEVEL_INDEX")
		return
	}
	s.fixed(facts.IndexType.Key, "BUCKET")
	if t.consistentHashing() {
		s.fixed("hoodie.index.bucket.engine", "CONSISTENT_HASHING")
	}
	s.copy("hoodie.datasource.write.recordkey.field", strings.Join(t.facts.Config.RecordKeyFields(), ","), columnList)
	s.copy(facts.BucketCount.Key, t.given(facts.BucketCount.Key), nil)
	s.copy(bucketHashField, cmp.Or(t.given(bucketHashField), t.stored(bucketHashField)), columnList)
}

const partitionedRecordIndex = "hoodie.metadata.record.level.index.enable"

// addMetadata keeps the metadata table as it is. A writer deletes each index that its options do not ask for.
func (t Table) addMetadata(s *settings) {
	indexes := t.facts.Config.MetadataPartitions()
	s.fixed(facts.MetadataEnabled.Key, plainly(len(indexes) > 0))
	if len(indexes) == 0 {
		return
	}
	has := func(index string) safe.Text { return plainly(slices.Contains(indexes, index)) }
	s.fixed("hoodie.metadata.index.column.stats.enable", has("column_stats"))
	if slices.Contains(indexes, "column_stats") {
		s.copy("hoodie.metadata.index.column.stats.column.list", t.given("hoodie.metadata.index.column.stats.column.list"), columnList)
	}
	if t.facts.Config.Version() == 8 {
		s.fixed("hoodie.metadata.index.partition.stats.enable", has("partition_stats"))
	}
	if slices.Contains(indexes, "bloom_filters") {
		s.fixed("hoodie.metadata.index.bloom.filter.enable", "true")
		s.copy("hoodie.metadata.index.bloom.filter.column.list", t.given("hoodie.metadata.index.bloom.filter.column.list"), columnList)
	}
	switch {
	case !slices.Contains(indexes, "record_index"):
	case strings.EqualFold(t.given(partitionedRecordIndex), "true"):
		s.fixed(partitionedRecordIndex, "true")
	default:
		s.fixed("hoodie.metadata.record.index.enable", "true")
	}
}

const (
	lockPrefix   = "hoodie.write.lock."
	zookeeperURL = lockPrefix + "zookeeper.url"
)

// lockOptions are those of Hudi's own providers that say which lock to take, and how long to wait for it. None is a secret.
var lockOptions = strings.Fields(`wait_time_ms wait_time_ms_between_retry max_wait_time_ms_between_retry num_retries
	client.wait_time_ms_between_retry client.num_retries heartbeat_interval_ms filesystem.path filesystem.expire
	zookeeper.url zookeeper.port zookeeper.base_path zookeeper.lock_key zookeeper.session_timeout_ms zookeeper.connection_timeout_ms
	hivemetastore.database hivemetastore.table hivemetastore.uris
	dynamodb.table dynamodb.partition_key dynamodb.region dynamodb.endpoint_url dynamodb.billing_mode dynamodb.read_capacity
	dynamodb.write_capacity dynamodb.table_creation_timeout
	storage.validity.timeout.secs storage.heartbeat.poll.secs`)

// timing matches those of them that are no names.
var timing = regexp.MustCompile(`(_ms|_retry|retries|expire|port|capacity|timeout|secs)$`)

const concurrencyMode = "hoodie.write.concurrency.mode"

// lockProvider returns the lock that the writers share with other processes, or "".
func (t Table) lockProvider() string {
	provider, _ := t.facts.Setting(facts.LockProvider)
	switch provider = cmp.Or(t.given(facts.LockProvider.Key), provider); {
	case strings.HasSuffix(provider, "InProcessLockProvider"):
		return ""
	case strings.HasSuffix(provider, "FileSystemBasedLockProvider") && t.onS3() && t.given(lockPrefix+"filesystem.path") == "":
		return "" // Hudi refuses it there
	case provider == zookeeperLock && t.given(zookeeperURL) == "" && !facts.MultiWriter(t.given(concurrencyMode)):
		return "" // the default of Hudi 0.x, which the plugin passes on
	}
	return provider
}

// addLock also keeps the session from rolling back a live write: NEVER does that where there is no lock, and with one Hudi
// allows only LAZY, which waits for a heartbeat to expire.
func (t Table) addLock(s *settings) {
	for _, key := range []string{"hoodie.client.heartbeat.interval_in_ms", "hoodie.client.heartbeat.tolerable.misses"} {
		s.copy(key, t.given(key), nil)
	}
	provider := t.lockProvider()
	if provider == "" {
		s.fixed(t.facts.Key(facts.FailedWrites), "NEVER")
		return
	}
	s.fixed(t.facts.Key(facts.FailedWrites), "LAZY")
	s.fixed(concurrencyMode, facts.Optimistic)
	s.choice(concurrencyMode, t.given(concurrencyMode), facts.NonBlocking)
	s.copy(facts.LockProvider.Key, provider, nil)
	if provider == zookeeperLock {
		s.ask(zookeeperURL, "ZooKeeper's hosts in the writers' options")
	}
	for _, option := range lockOptions {
		switch value := t.given(lockPrefix + option); {
		case timing.MatchString(option):
			s.copy(lockPrefix+option, value, nil)
		case strings.Contains(value, "@") && !strings.HasPrefix(value, "abfs"): // it may have a password
			s.ask(lockPrefix+option, "value in the writers' options")
		case strings.Contains(value, "://"):
			s.copy(lockPrefix+option, value, safe.Location)
		default:
			s.copy(lockPrefix+option, value, safe.Name)
		}
	}
}

// unknownLockOptions reports whether the writers' lock has options that a session cannot be given, since they may be secrets.
func (t Table) unknownLockOptions() bool {
	return t.lockProvider() != "" && slices.ContainsFunc(slices.Collect(maps.Keys(t.facts.Writer.Config)), func(key string) bool {
		option, ok := strings.CutPrefix(key, lockPrefix)
		return ok && key != facts.LockProvider.Key && !slices.Contains(lockOptions, option) && option != "conflict.resolution.strategy"
	})
}

// keyGenerators are those whose partition path is the plain values of the partition columns, by class and by type. With
// any other, a row that is read and written again may land in another partition.
var keyGenerators = map[string]string{
	"SIMPLE": "SimpleKeyGenerator", "SIMPLE_AVRO": "SimpleKeyGenerator", "SimpleAvroKeyGenerator": "SimpleKeyGenerator",
	"COMPLEX": "ComplexKeyGenerator", "COMPLEX_AVRO": "ComplexKeyGenerator", "ComplexAvroKeyGenerator": "ComplexKeyGenerator",
	"NON_PARTITION": "NonpartitionedKeyGenerator", "NON_PARTITION_AVRO": "NonpartitionedKeyGenerator",
	"NonpartitionedAvroKeyGenerator": "NonpartitionedKeyGenerator",
}

const keygenPackage = "org.apache.hudi.keygen."

// plainKeyGenerator returns the Spark class of the table's key generator, or "" if that is not one of keyGenerators.
func (t Table) plainKeyGenerator() string {
	name := strings.TrimPrefix(t.facts.Config.KeyGenerator(), keygenPackage)
	if class := cmp.Or(keyGenerators[name], name); slices.Contains(slices.Collect(maps.Values(keyGenerators)), class) {
		return keygenPackage + class
	}
	return ""
}

// writeSettings adds what a DataFrame needs to be written as the table's writers would write it.
func (t Table) writeSettings() settings {
	c, s := t.facts.Config, t.settings()
	s.copy("hoodie.table.name", c.Name(), safe.Name)
	s.fixed("hoodie.datasource.write.table.type", safe.Word(c.Type()))
	s.copy("hoodie.datasource.write.recordkey.field", strings.Join(c.RecordKeyFields(), ","), columnList)
	s.copy("hoodie.datasource.write.partitionpath.field", strings.Join(c.PartitionFields(), ","), columnList)
	s.copy("hoodie.datasource.write.keygenerator.class", cmp.Or(t.stored("hoodie.table.keygenerator.class"), t.plainKeyGenerator()), nil)
	for _, key := range []string{"hoodie.datasource.write.hive_style_partitioning", "hoodie.datasource.write.partitionpath.urlencode"} {
		s.copy(key, t.stored(key), nil)
	}
	s.fixed("hoodie.datasource.write.row.writer.enable", "false") // which spells a timestamp in a key unlike an upsert
	const consistentTimestamps = "hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled"
	s.copy(consistentTimestamps, t.given(consistentTimestamps), nil)
	s.fixed("hoodie.datasource.meta.sync.enable", "false")
	if t.bucketed() && t.given(facts.BucketCount.Key) == "" { // the files do not show it: the highest buckets may be empty
		s.ask(facts.BucketCount.Key, "number of buckets in the writers' options")
		if t.given(bucketHashField) == "" && len(c.RecordKeyFields()) > 1 {
			s.ask(bucketHashField, "fields that the writers hash")
		}
	}
	return s
}

// newTableSettings are writeSettings for a table that does not exist yet, and so takes its properties from them.
func (t Table) newTableSettings() settings {
	s := t.writeSettings()
	s.drop("hoodie.metadata.", lockPrefix, concurrencyMode, t.facts.Key(facts.FailedWrites))
	s.fixed(facts.MetadataEnabled.Key, "false") // the writers' first commit builds it, with their own indexes
	// From table version 9, Hudi turns the payloads that it knows into merge properties, and does so again from this.
	if payload := t.stored("hoodie.table.legacy.payload.class"); payload != "" {
		s.drop("hoodie.write.record.merge.mode")
		s.copy("hoodie.datasource.write.payload.class", payload, nil)
	}
	for _, key := range []string{"hoodie.table.cdc.enabled", "hoodie.table.cdc.supplemental.logging.mode"} {
		s.copy(key, t.stored(key), nil)
	}
	s.copy("hoodie.database.name", t.facts.Config.Database(), safe.Name)
	s.choice("hoodie.table.base.file.format", t.stored("hoodie.table.base.file.format"), "ORC", "HFILE", "LANCE")
	s.choice("hoodie.table.timeline.timezone", t.stored("hoodie.table.timeline.timezone"), "UTC")
	return s
}
