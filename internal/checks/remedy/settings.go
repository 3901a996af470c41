package remedy

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/mark"
)

// setting is one option of a session.
type setting struct {
	key, value string // the value is marked
	plain      bool   // SQL's SET takes it without quotes
	asked      bool   // the value says what to fill in
}

// settings are in the order in which they are printed.
type settings []setting

var (
	plainValue = regexp.MustCompile(`^[\w.,:/@+=$-]+$`)
	// The form of a switch, a number, or one of Hudi's constants.
	keyword = regexp.MustCompile(`^(?i:true|false)$|^\d{1,12}$`)
)

// fixed sets a value that this package chose.
func (s *settings) fixed(key, value string) { s.put(setting{key: key, value: value, plain: true}) }

func (s *settings) ask(key, what string) { s.put(setting{key: key, value: ask(what), asked: true}) }

// copy sets a value from the table or the writer, unless it is empty. One that a saved report has masked is asked for.
func (s *settings) copy(key, value string, as func(string) string) {
	switch {
	case value == "":
	case value == "<masked>":
		s.ask(key, "value in the writers' options")
	case keyword.MatchString(value) && as == nil:
		s.fixed(key, value)
	case as != nil:
		s.put(setting{key: key, value: as(value), plain: plainValue.MatchString(value)})
	case strings.HasPrefix(value, "org.apache.hudi."):
		s.copy(key, value, func(string) string { return mark.Setting(key, value) })
	case strings.Contains(value, "://"):
		s.copy(key, value, mark.Location)
	default:
		s.copy(key, value, mark.Name)
	}
}

// choice sets one of Hudi's constants, if the value is among them.
func (s *settings) choice(key, value string, choices ...string) {
	if value = strings.ToUpper(value); slices.Contains(choices, value) {
		s.fixed(key, value)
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

func columnList(names string) string {
	return strings.Join(mark.Each(splitList(names), mark.Column), ",")
}

// settings returns what makes a session treat the table as its own writers do. Whatever is left to Hudi's defaults
// could merge rows in another order, drop an index, upgrade the table, or clean and archive by another retention.
func (t Table) settings() settings {
	var s settings
	t.addMerging(&s)
	t.addIndex(&s)
	t.addMetadata(&s)
	s.fixed("hoodie.write.table.version", strconv.Itoa(t.facts.Config.Version()))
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
	s.fixed(facts.MetadataEnabled.Key, strconv.FormatBool(len(indexes) > 0))
	if len(indexes) == 0 {
		return
	}
	has := func(index string) string { return strconv.FormatBool(slices.Contains(indexes, index)) }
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

var concurrencyMode = facts.ConcurrencyMode.Key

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

// addLock also keeps the session from rolling back what it was not asked to: NEVER does that where there is no lock,
// and with one Hudi allows only LAZY, which waits for a heartbeat to expire.
func (t Table) addLock(s *settings) {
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
		s.copy(lockPrefix+option, t.given(lockPrefix+option), nil)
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
	s.copy("hoodie.table.name", c.Name(), mark.Name)
	s.fixed("hoodie.datasource.write.table.type", c.Type())
	s.copy("hoodie.datasource.write.recordkey.field", strings.Join(c.RecordKeyFields(), ","), columnList)
	s.copy("hoodie.datasource.write.partitionpath.field", strings.Join(c.PartitionFields(), ","), columnList)
	if class := t.plainKeyGenerator(); t.stored("hoodie.table.keygenerator.class") != "" || t.facts.Config.Version() < 8 {
		s.copy("hoodie.datasource.write.keygenerator.class", cmp.Or(t.stored("hoodie.table.keygenerator.class"), class), nil)
	} else {
		s.fixed("hoodie.datasource.write.keygenerator.class", class)
	}
	for _, key := range []string{"hoodie.datasource.write.hive_style_partitioning", "hoodie.datasource.write.partitionpath.urlencode"} {
		s.copy(key, t.stored(key), nil)
	}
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
