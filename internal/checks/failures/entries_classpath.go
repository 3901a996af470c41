package failures

import (
	"maps"
	"slices"
	"strings"

	"hudidoctor/internal/checks/measure"
	"hudidoctor/internal/facts"
	"hudidoctor/internal/privacy/known"
	"hudidoctor/internal/privacy/safe"
)

var (
	notFound    = []Sign{{Class: "ClassNotFoundException"}, {Class: "NoClassDefFoundError"}}
	mixedJars   = []string{"table-version-mismatch"}
	inHudiFrame = "\n\tat org.apache.hudi.common.util.ReflectionUtils.getClass(ReflectionUtils.java:57)"
)

// lacking gives the signs of a method or a class of a package that the class path lacks.
func lacking(dotted, slashed safe.Text) []Sign {
	return []Sign{
		{Class: "NoSuchMethodError", Text: dotted}, {Class: "NoClassDefFoundError", Text: slashed},
		{Class: "ClassNotFoundException", Text: dotted},
	}
}

// owned confirms that what is missing belongs to one of the packages, which a method's parameters may also name.
func owned(packages ...string) func(*Scene) bool {
	return func(s *Scene) bool { return startsWithAny(s.missingClass(), packages...) }
}

var _ = catalogue(Area{"The class path", facts.DoingOther}, []Entry{
	{
		ID:      "class-of-table-not-found",
		Signs:   notFound,
		Confirm: func(s *Scene) bool { return s.namedIn(s.Table.Config) && !isHudis(s.Slot("class")) },
		Cause:   "The table's hoodie.properties names the class `{class}` in `{key}`, and this job's class path lacks it.",
		Cure: "Put the jar that holds the class on the class path of the driver and the executors. Every job that merges the " +
			"table's rows needs it: writers, compactions and snapshot queries.",
		Warning: "Do not change the property to get past this. Another class merges rows in another way.",
		Case:    "payload_class_not_on_reader",
	},
	{
		ID:      "class-of-option-not-found",
		Signs:   notFound,
		Confirm: func(s *Scene) bool { return s.namedIn(s.Table.Writer.Config) },
		Cause:   "The option `{key}` names the class `{class}`, and the job's class path has none of that name.",
		Cure:    "Check its spelling and its package. If they are right, add the jar that holds it, for the driver and the executors.",
		Explain: explainNamedClass,
		Case:    "class_in_old_package",
	},
	{
		ID: "hudi-not-on-class-path",
		Signs: []Sign{
			{Text: "Failed to find data source: hudi"},
			{Text: "Failed to find the data source: hudi"},
			{Text: "Failed to find data source: org.apache.hudi"},
			{Text: "Failed to find the data source: org.apache.hudi"},
			{Class: "ClassNotFoundException", Text: "hudi.DefaultSource"},
			{Class: "ClassNotFoundException", Text: "org.apache.spark.sql.hudi.HoodieSparkSessionExtension"},
			{Class: "ClassNotFoundException", Text: "org.apache.spark.HoodieSparkKryoRegistrar"},
			{Text: "Cannot find catalog plugin class for catalog …HoodieCatalog"},
		},
		Cause: "Hudi's Spark bundle is not on the class path. A jar that is added after the session has started comes too late.",
		Cure: "Start the application with the bundle for its Spark and Scala, by `--jars` or `--packages`. On AWS Glue, set " +
			"`--datalake-formats hudi`.",
		Composed: `org.apache.spark.SparkClassNotFoundException: [DATA_SOURCE_NOT_FOUND] Failed to find the data source: hudi. Please find
	at org.apache.spark.sql.execution.datasources.DataSource$.lookupDataSource(DataSource.scala:647)
Caused by: java.lang.ClassNotFoundException: hudi.DefaultSource`,
	},
	{
		ID:      "hive-lacks-input-format",
		Signs:   lacking("org.apache.hudi.hadoop.", "org/apache/hudi/hadoop/")[1:],
		Confirm: func(s *Scene) bool { return strings.HasSuffix(s.missingClass(), "InputFormat") },
		Cause:   "The catalog says that the table is read with `{class}`, and this engine's class path lacks it.",
		Cure:    "For Hive, put `hudi-hadoop-mr-bundle` into its auxlib folder and restart it. For Spark, add Hudi's Spark bundle.",
		Composed: `java.lang.ClassNotFoundException: org.apache.hudi.hadoop.HoodieParquetInputFormat
	at java.net.URLClassLoader.findClass(URLClassLoader.java:387)`,
	},
	{
		ID: "bundle-for-other-spark",
		Signs: append(lacking("org.apache.spark.", "org/apache/spark/"),
			Sign{Class: "ClassNotFoundException", Text: "org.apache.spark.sql.adapter.Spark"},
			Sign{Class: "AbstractMethodError", Text: "org.apache.spark."},
			Sign{Class: "IncompatibleClassChangeError", Text: "org.apache.spark."}),
		Confirm: func(s *Scene) bool {
			return owned("org.apache.spark.")(s) && (hudiFrame(s.Failure) != "" || isHudis(s.Slot("class")))
		},
		Cause: "Hudi's bundle was built for another Spark than the one that runs it: what it needs[[ of `{class}`]] is not there." +
			"[[ The job runs Spark {version}.]][[ Its bundle is `{name}`.]]",
		Cure: "Use the one bundle whose name has this Spark's first two numbers, as `hudi-spark3.5-bundle_2.12`. On EMR, Glue or " +
			"Databricks, whose Spark is their own, use the Hudi that the platform ships.",
		Explain: nameSparkAndBundle,
		Causes:  mixedJars,
		Composed: `java.lang.NoSuchMethodError: 'void org.apache.spark.sql.execution.datasources.PartitionedFile.<init>(scala.Option)'
	at org.apache.hudi.BaseFileOnlyRelation.collectFileSplits(BaseFileOnlyRelation.scala:117)`,
	},
	{
		ID:      "bundle-for-other-scala",
		Signs:   lacking("scala.", "scala/"),
		Confirm: owned("scala."),
		Cause:   "A jar was built for another Scala than Spark's: what it needs of `{class}` is not there.[[ Hudi's bundle is `{name}`.]]",
		Cure:    "Use the bundle whose name ends in Spark's own Scala version, `_2.12` or `_2.13`, which `spark-submit --version` prints.",
		Explain: nameSparkAndBundle,
		Composed: `java.lang.NoSuchMethodError: scala.Predef$.refArrayOps([Ljava/lang/Object;)[Ljava/lang/Object;
	at org.apache.hudi.HoodieSparkSqlWriter$.write(HoodieSparkSqlWriter.scala:95)`,
	},
	{
		ID:    "other-avro",
		Signs: append(lacking("org.apache.avro.", "org/apache/avro/"), Sign{Class: "NoSuchFieldError", Frame: "HoodieAvroUtils.<clinit>"}),
		Confirm: func(s *Scene) bool {
			return owned("org.apache.avro.")(s) || strings.HasSuffix(s.Link.Class, "FieldError")
		},
		Cause: "An Avro of another version than Hudi was built with comes first on the class path. Hive's jars and CDH bring an old one.",
		Cure:  "Take the other Avro off the class path, also from inside `hive-exec` and your own fat jar, so that Spark's own is used.",
		Composed: `java.lang.NoSuchMethodError: org.apache.avro.Schema.createUnion([Lorg/apache/avro/Schema;)Lorg/apache/avro/Schema;
	at org.apache.hudi.avro.HoodieAvroUtils.<clinit>(HoodieAvroUtils.java:91)`,
	},
	{
		ID:      "other-parquet",
		Signs:   lacking("org.apache.parquet.", "org/apache/parquet/"),
		Confirm: owned("org.apache.parquet."),
		Cause:   "The Parquet on the class path is not the version that Hudi's bundle was built with: what it needs of `{class}` is not there.",
		Cure:    "Use the bundle for just this Spark or Flink, and take any other Parquet off the class path, also from inside `hive-exec`.",
		Composed: `java.lang.NoClassDefFoundError: org/apache/parquet/schema/LogicalTypeAnnotation
	at org.apache.hudi.io.storage.HoodieAvroFileWriterFactory.newParquetFileWriter(HoodieAvroFileWriterFactory.java:58)`,
	},
	{
		ID:      "hbase-built-for-hadoop-2",
		Signs:   []Sign{{Class: "NoSuchMethodError", Text: "org.apache.hadoop.hdfs.client.HdfsDataInputStream.getReadStatistics"}},
		Cause:   "The HBase inside Hudi's bundle, which reads the metadata table, was built for Hadoop 2, and the job runs on Hadoop 3.",
		Cure:    "Move to Hudi 0.15.0 or later, which reads those files without HBase, or build the bundle with an HBase for Hadoop 3.",
		Warning: upgradeWarning,
		Composed: `java.lang.NoSuchMethodError: org.apache.hadoop.hdfs.client.HdfsDataInputStream.getReadStatistics()Lorg/apache/hadoop/hdfs/A;
	at org.apache.hudi.org.apache.hadoop.hbase.io.FSDataInputStreamWrapper.close(FSDataInputStreamWrapper.java:296)`,
	},
	{
		ID: "other-hbase",
		Signs: []Sign{
			{Text: "hbase-default.xml file seems to be for an older version of HBase"},
			{Class: "NoClassDefFoundError", Text: "hadoop.hbase."},
			{Class: "NoSuchMethodError", Text: "hadoop.hbase."},
			{Class: "ClassNotFoundException", Text: "hadoop.hbase."},
		},
		Cause: "The cluster's own HBase jars or settings come before the HBase inside Hudi's bundle, which the metadata table uses.",
		Cure:  "Take the cluster's HBase jars and its hbase-default.xml off this job's class path.",
		Composed: `java.lang.RuntimeException: hbase-default.xml file seems to be for an older version of HBase (2.2.3), this version is 2.4.9
	at org.apache.hudi.org.apache.hadoop.hbase.HBaseConfiguration.checkDefaultsVersion(HBaseConfiguration.java:74)`,
	},
	{
		ID:      "other-jetty",
		Signs:   []Sign{{Class: "NoSuchMethodError", Text: ".jetty."}, {Class: "NoSuchMethodError", Text: "javax.servlet."}},
		Cause:   "The web server in Hudi's timeline server meets a Jetty or a servlet API of another version, from Hadoop, Hive or the platform.",
		Cure:    "Do without the timeline server. Each task then lists files for itself.",
		Options: []safe.Text{"hoodie.embed.timeline.server=false"},
		Composed: `java.lang.NoSuchMethodError: org.eclipse.jetty.server.session.SessionHandler.setHttpOnly(Z)V
	at org.apache.hudi.timeline.service.TimelineService.startService(TimelineService.java:156)`,
	},
	{
		ID: "no-file-system-for-scheme",
		Signs: []Sign{
			{Text: "No FileSystem for scheme"},
			{Class: "ClassNotFoundException", Text: "org.apache.hadoop.fs.s3a.S3AFileSystem"},
			{Class: "ClassNotFoundException", Text: "com.amazonaws.AmazonClientException"},
		},
		Cause: "Hadoop has no connector for the scheme of the table's path.",
		Cure: "Add the store's connector, of just Hadoop's version: for S3 that is `hadoop-aws` with its AWS SDK. Outside EMR and Glue, " +
			"write `s3a://` for `s3://`.",
		Composed: `org.apache.hadoop.fs.UnsupportedFileSystemException: No FileSystem for scheme "s3"
	at org.apache.hadoop.fs.FileSystem.getFileSystemClass(FileSystem.java:3443)`,
	},
	{
		ID:      "other-hadoop",
		Signs:   append(lacking("org.apache.hadoop.", "org/apache/hadoop/"), Sign{Class: "NoSuchMethodError", Text: "com.google.common."}),
		Confirm: owned("org.apache.hadoop.", "com.google.common."),
		General: true,
		Cause:   "The jars of Hadoop or Hive on the class path are incomplete, or of several versions: what is needed of `{class}` is not there.",
		Cure:    "Give the job one version of Hadoop, with connectors of that same version. For Flink, export HADOOP_CLASSPATH before it starts.",
		Explain: func(s *Scene) {
			if owned("org.apache.hadoop.hive.")(s) {
				s.Cure = "Add Hive's client jars, of one version: for Spark that is `spark-hive`, which Hudi's SQL needs even with no metastore."
			}
		},
		Composed: `java.lang.NoClassDefFoundError: org/apache/hadoop/fs/statistics/IOStatisticsSource
	at org.apache.hudi.common.fs.FSUtils.getFs(FSUtils.java:109)`,
	},
	{
		ID: "two-hudi-jars",
		Signs: []Sign{
			{Class: "NoSuchMethodError", Text: "org.apache.hudi."},
			{Class: "InvalidClassException", Text: "org.apache.hudi."},
			{Text: "Multiple sources found for hudi"},
		},
		Confirm: func(s *Scene) bool { return isHudis(s.missingClass()) || s.Says("Multiple sources") },
		Cause:   "Two of Hudi's jars hold different forms of one class[[, `{class}`]]: they are of two releases, or two bundles that overlap.",
		Cure: "Keep one bundle of one release, on the driver and the executors alike. Look in the platform's own jars folder too. " +
			"Beside the Spark bundle, use `hudi-utilities-slim-bundle`, never the full one.",
		Causes: mixedJars,
		Composed: `java.lang.NoSuchMethodError: 'void org.apache.hudi.common.util.HoodieCommonKryoRegistrar.registerClasses(a.b.Kryo)'
	at org.apache.spark.HoodieSparkKryoRegistrar.registerClasses(HoodieSparkKryoRegistrar.scala:53)`,
	},
	{
		ID:    "java-too-old",
		Signs: []Sign{{Class: "UnsupportedClassVersionError"}},
		Cause: "A jar was built for a newer Java than the one that runs it. Class file version 52 is Java 8, 55 is 11 and 61 is 17." +
			"[[ The jar needs {n}.]]",
		Cure:    "Run the driver and the executors on that Java.",
		Explain: func(s *Scene) { s.Says("(class file version {n}") },
		Composed: `java.lang.UnsupportedClassVersionError: org/apache/hudi/DefaultSource has been compiled by a more recent version of ` +
			`the Java Runtime (class file version 55.0)` + inHudiFrame,
	},
	{
		ID:    "java-module-closed",
		Signs: []Sign{{Class: "InaccessibleObjectException"}, {Class: "IllegalAccessError", Text: "does not export"}},
		Cause: "Since Java 17 the JDK's own classes are closed to Kryo and Spark unless the JVM is told to open them.",
		Cure:  "Start the job with `spark-submit` of Spark 3.3 or later, which does that, or add the `--add-opens` that the message names.",
		Composed: `java.lang.reflect.InaccessibleObjectException: Unable to make field private final byte[] java.lang.String.value accessible
	at org.apache.hudi.common.util.ObjectSizeCalculator.getObjectSize(ObjectSizeCalculator.java:74)`,
	},
	{
		ID:    "class-failed-to-initialize",
		Signs: []Sign{{Class: "NoClassDefFoundError", Text: "Could not initialize class {class}"}},
		Cause: "The class `{class}` is there, but failed when it was first loaded. Only that first failure says why.",
		Cure:  "Report again with `--logs` and the whole log of this executor or driver, which has it as an `ExceptionInInitializerError`.",
		// The JVM gives the first failure as the cause where it still has it.
		General:  true,
		Composed: `java.lang.NoClassDefFoundError: Could not initialize class org.apache.hudi.avro.HoodieAvroUtils` + inHudiFrame,
	},
	{
		ID:      "class-not-found",
		Signs:   notFound,
		General: true,
		Confirm: func(s *Scene) bool { return s.missingClass() != "" && !s.Says("Could not initialize class") },
		Cause:   "The job's class path lacks the class `{class}`.",
		Cure:    "Add the jar that holds it, for the driver and the executors.",
		Explain: explainAbsentClass,
		Composed: `org.apache.hudi.exception.HoodieException: Unable to load class` + inHudiFrame + `
Caused by: java.lang.ClassNotFoundException: org.apache.hudi.aws.sync.AwsGlueCatalogSyncTool`,
	},
	{
		ID: "jars-do-not-fit",
		Signs: []Sign{
			{Class: "NoSuchMethodError"}, {Class: "NoSuchFieldError"}, {Class: "AbstractMethodError"}, {Class: "IncompatibleClassChangeError"},
			{Class: "LinkageError"}, {Class: "VerifyError"}, {Class: "InvalidClassException"},
		},
		General: true,
		Explain: func(s *Scene) { s.missingClass() },
		Cause:   "A class[[, `{class}`,]] comes from another version of its library than the code that calls it was built with.",
		Cure: "Find the jar that it is loaded from, with `-verbose:class` in the JVM's options, and take that off the class path. " +
			"Keep one Hudi bundle, built for this engine.",
		Causes: mixedJars,
		Composed: `java.lang.NoSuchMethodError: com.fasterxml.jackson.databind.ObjectMapper.readerFor(Ljava/lang/Class;)V
	at org.apache.hudi.common.util.JsonUtils.getObjectMapper(JsonUtils.java:50)`,
	},
})

// missingClass returns the class that a linkage error is about, and puts it into the slot. Java writes a method as
// "a.B.m(I)V" or, since 11, as "'void a.B.m(int)'".
func (s *Scene) missingClass() string {
	name, _, _ := strings.Cut(s.Link.Message, "\n")
	if strings.HasSuffix(s.Link.Class, "NoSuchMethodError") {
		name, _, _ = strings.Cut(name, "(")
		name = name[strings.LastIndexAny(name, " '")+1:]
		name = name[:max(strings.LastIndexByte(name, '.'), 0)]
	} else {
		// A message in words, as "Class a.B not found", has the class as its first word with a package.
		words := measure.Where(strings.Fields(name), func(word string) bool { return strings.ContainsAny(strings.Trim(word, "."), "./") })
		name = append(words, "")[0]
	}
	s.Set("class", strings.ReplaceAll(take("class", name).raw, "/", "."))
	return s.Slot("class")
}

// namedIn reports whether an option has the missing class for its value, and puts its key into the slot.
func (s *Scene) namedIn(config map[string]string) bool {
	class := s.missingClass()
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if class != "" && strings.HasPrefix(key, "hoodie.") && slices.Contains(splitList(config[key]), class) {
			s.Set("key", key)
			return true
		}
	}
	return false
}

// bundlesByPackage are the parts of Hudi that its Spark and Flink bundles leave out.
var bundlesByPackage = []struct {
	prefix string
	bundle safe.Text
}{
	{"org.apache.hudi.aws.", "hudi-aws-bundle"},
	{"org.apache.hudi.software.amazon.", "hudi-aws-bundle"},
	{"org.apache.hudi.gcp.", "hudi-gcp-bundle"},
	{"org.apache.hudi.utilities.", "hudi-utilities-slim-bundle"},
	{"org.apache.hudi.sync.datahub.", "hudi-datahub-sync-bundle"},
}

func explainAbsentClass(s *Scene) {
	class := s.Slot("class")
	for _, part := range bundlesByPackage {
		if strings.HasPrefix(class, part.prefix) {
			s.Cure, s.Untried = "Add `"+part.bundle+"`, of the same release as the other bundle, for the driver and the executors.", true
			return
		}
	}
	switch {
	case strings.HasPrefix(class, "org.apache.hudi.") && !isHudis(class):
		s.Cause += " Hudi's bundle was built to hold it under that name, and does not."
		s.Cure = "Use the newest release of your line, with one bundle: this is a fault in how that bundle was packed."
	case isHudis(class):
		s.Cure = "Check its spelling and its package where an option names it. If they are right, the class belongs to another " +
			"release or bundle of Hudi than the job has."
	case s.Through("HoodieRecordUtils.loadPayload"), s.Through("DataSourceUtils.createPayload"):
		s.Cause += " It is the table's payload class, which hoodie.properties names and every job that merges rows needs."
	}
}

// hudiPackages are where the classes that options name lie, by the end of their names.
var hudiPackages = []struct{ suffix, in string }{
	{"KeyGenerator", generators}, {"Extractor", extractors}, {"Payload", "org.apache.hudi.common.model."},
}

// explainNamedClass finds a class of Hudi's that is named without its package, or with a wrong one.
func explainNamedClass(s *Scene) {
	class, key := s.Slot("class"), s.Slot("key")
	short := class[strings.LastIndexByte(class, '.')+1:]
	// A class in another's package may have the name of one of Hudi's, and make other keys or merge otherwise.
	meantHudis := class == short || startsWithAny(class, "org.apache.hudi.", "com.uber.hoodie.")
	for _, place := range hudiPackages {
		right := place.in + short
		if meantHudis && strings.HasSuffix(short, place.suffix) && right != class && known.Class.Has(right) {
			s.Cure, s.Options = "Hudi has that class in another package.", []safe.Text{safe.Key(key) + "=" + safe.Class(right)}
			return
		}
	}
	s.Untried = true
	if isHudis(class) {
		explainAbsentClass(s)
	}
}

func nameSparkAndBundle(s *Scene) {
	e := s.Table.Engine
	if e.Kind == facts.EngineSpark {
		s.Set("version", e.Application.Version)
	}
	if at := slices.IndexFunc(e.HudiJars, func(j facts.HudiJar) bool { return strings.Contains(j.Artifact, "bundle") }); at >= 0 {
		s.Put("name", jarName(e.HudiJars[at]))
	}
}
