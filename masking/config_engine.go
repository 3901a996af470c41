package masking

import (
	"regexp"
	"strings"

	"hudidoctor/internal/facts"
)

func init() {
	know((*masker).title, "", `spark.app.name pipeline.name yarn.application.name`)
	know((*masker).name, "spark.", `driver.host driver.bindAddress yarn.queue kubernetes.namespace
		kubernetes.driver.pod.name kubernetes.container.image`)
	know((*masker).places, "spark.", `jars files submit.pyFiles repl.local.jars app.initial.jar.urls yarn.dist.jars
		eventLog.dir sql.warehouse.dir local.dir hadoop.fs.defaultFS hadoop.fs.s3a.endpoint hadoop.hive.metastore.uris
		sql.streaming.checkpointLocation`)
	know(func(m *masker, id string) string { return m.text(facts.MarkID(id)) }, "spark.", `app.id`)
	know((*masker).master, "spark.", `master`)
	know((*masker).packages, "spark.", `jars.packages`)
	know((*masker).jvmOptions, "spark.", `driver.extraJavaOptions executor.extraJavaOptions driver.defaultJavaOptions
		executor.defaultJavaOptions yarn.am.extraJavaOptions`)
	know((*masker).word, "spark.", `submit.deployMode scheduler.mode executor.id io.compression.codec
		eventLog.compression.codec shuffle.manager sql.catalogImplementation sql.session.timeZone sql.storeAssignmentPolicy
		sql.parquet.compression.codec sql.parquet.outputTimestampType sql.sources.partitionOverwriteMode
		sql.legacy.timeParserPolicy sql.parquet.datetimeRebaseModeInRead sql.parquet.datetimeRebaseModeInWrite
		sql.parquet.int96RebaseModeInRead sql.parquet.int96RebaseModeInWrite sql.avro.datetimeRebaseModeInRead
		sql.avro.datetimeRebaseModeInWrite hadoop.fs.s3a.committer.name hadoop.fs.s3a.endpoint.region
		hadoop.fs.s3a.fast.upload.buffer hadoop.fs.s3a.experimental.input.fadvise`)

	know((*masker).name, "", `yarn.application.queue kubernetes.cluster-id
		kubernetes.namespace jobmanager.rpc.address jobmanager.bind-host taskmanager.host taskmanager.bind-host rest.address
		rest.bind-address`)
	know((*masker).places, "", `state.checkpoints.dir state.savepoints.dir execution.checkpointing.dir
		execution.checkpointing.savepoint-dir execution.savepoint.path high-availability.storageDir pipeline.jars`)
	know((*masker).jvmOptions, "env.java.", `opts opts.all opts.jobmanager opts.taskmanager opts.client`)
	know((*masker).word, "", `execution.target execution.runtime-mode execution.checkpointing.mode execution.checkpointing.storage
		execution.checkpointing.externalized-checkpoint-retention state.backend state.backend.type state.checkpoint-storage
		restart-strategy restart-strategy.type jobmanager.execution.failover-strategy jobmanager.scheduler high-availability
		high-availability.type classloader.resolve-order table.local-time-zone table.exec.sink.upsert-materialize
		write.operation index.type table.type compaction.trigger.strategy`)

	namedKeys = append(namedKeys,
		regexp.MustCompile(`^(spark\.kubernetes\.(?:[a-z]+\.)*?(?:label|annotation|secrets|secretKeyRef|selector)\.)(.+)()$`),
		regexp.MustCompile(`^(spark\.kubernetes\.[a-z]+\.volumes\.\w+\.)([^.]+)(.*)$`),
		regexp.MustCompile(`^(spark\.(?:executorEnv|yarn\.appMasterEnv|kubernetes\.driverEnv)\.)(.+)()$`),
	)
}

// flinkKey matches the keys of Flink and of Hudi's Flink sink. A job's own parameters come in the same list.
var flinkKey = regexp.MustCompile(`^(execution|jobmanager|taskmanager|state|restart-strategy|parallelism|pipeline|table|rest|web|blob|` +
	`cluster|classloader|heartbeat|high-availability|slotmanager|resourcemanager|akka|pekko|env\.java|yarn\.application|` +
	`write|compaction|clustering|clean|archive|index)(\.[a-z][a-zA-Z-]*(_[a-z]+)*)*$`)

// places is locations for values that need not be URLs, in which credentials cannot be told from the rest.
func (m *masker) places(value string) string {
	if !strings.Contains(value, "://") && strings.ContainsAny(value, "@?;") {
		return masked
	}
	return mapList(value, func(place string) string {
		if !strings.Contains(place, ":/") && !strings.HasPrefix(place, "/") && strings.ContainsAny(value, "@?;") {
			return masked // perhaps the part of a password or a signature that follows a comma
		}
		return m.location(place)
	})
}

var plainMaster = regexp.MustCompile(`^(yarn|local(-cluster)?(\[[\d*, ]+\])?)$`)

func (m *masker) master(value string) string {
	if plainMaster.MatchString(value) {
		return value
	}
	if rest, ok := strings.CutPrefix(value, "k8s://"); ok {
		return "k8s://" + m.places(rest)
	}
	return m.places(value)
}

var coordinate = regexp.MustCompile(`^[\w.-]+:[\w.-]+:[\w.-]+$`)

// packages masks a list of Maven coordinates.
func (m *masker) packages(value string) string {
	return mapList(value, func(item string) string {
		switch {
		case !coordinate.MatchString(item):
			return keepIf(m.hidden && standInWord().MatchString(item), item)
		case strings.HasPrefix(item, "org.apache."), strings.HasPrefix(item, "com.amazonaws:"):
			return item
		}
		return m.name(item)
	})
}

var (
	// jvmOption is one argument of a command line, whose quotes may be left open.
	jvmOption = regexp.MustCompile(`(?s)(?:"(?:\\.|[^"\\])*"?|'[^']*'?|\\.|[^\s"'\\])+`)
	// plainOption matches the JVM's own options whose values are numbers or the JDK's modules.
	plainOption = regexp.MustCompile(`^(-XX:[+-]\w+|-XX:\w+=\d{1,12}(\.\d{1,3})?[kKmMgG]?|-X(mx|ms|mn|ss)\d+[kKmMgG]?|-verbose:(gc|class)|-server|-ea|` +
		`--add-(opens|exports)=(java|jdk)\.[a-z.]+/(java|sun|jdk|com\.sun)\.[a-z0-9.]+=ALL-UNNAMED|--add-modules=(java|jdk)\.[a-z.]+)$`)
	valuedOption = regexp.MustCompile(`^(-XX:\w+=|-(?:Xlog|Xloggc|javaagent|agentlib|agentpath):)`)
	// knownProperty matches the system properties that hold a zone, an encoding or a switch.
	knownProperty = regexp.MustCompile(`^(user\.(timezone|language|country)|(file|sun\.jnu)\.encoding|java\.net\.preferIPv[46](Stack|Addresses)|` +
		`jdk\.reflect\.useDirectMethodHandle|io\.netty\.tryReflectionSetAccessible|java\.security\.manager)$`)
)

// jvmOptions keeps the options that tune the JVM. Of any other it keeps the name at most.
func (m *masker) jvmOptions(value string) string {
	options := jvmOption.FindAllString(value, -1)
	for i, option := range options {
		key, text, valued := strings.Cut(option, "=")
		key, property := strings.CutPrefix(key, "-D")
		switch {
		case plainOption.MatchString(option):
		case property && valued && knownProperty.MatchString(key):
			options[i] = "-D" + key + "=" + m.word(text)
		case property && valued:
			options[i] = "-D" + m.configKey(key) + "=" + masked
		default:
			options[i] = valuedOption.FindString(option) + masked
		}
	}
	return strings.Join(options, " ")
}
