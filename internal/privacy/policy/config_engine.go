package policy

import (
	"regexp"
	"strings"

	"hudidoctor/internal/privacy/known"
)

func init() {
	registerKeys((*masker).title, "", `spark.app.name pipeline.name yarn.application.name`)
	registerKeys((*masker).name, "spark.", `driver.host driver.bindAddress yarn.queue kubernetes.namespace
		kubernetes.driver.pod.name kubernetes.container.image`)
	registerKeys((*masker).places, "spark.", `jars files submit.pyFiles repl.local.jars app.initial.jar.urls yarn.dist.jars
		eventLog.dir sql.warehouse.dir local.dir sql.streaming.checkpointLocation`)
	registerKeys((*masker).places, "", `fs.defaultFS fs.s3a.endpoint hive.metastore.uris`)
	registerKeys((*masker).id, "spark.", `app.id`)
	registerKeys((*masker).master, "spark.", `master`)
	registerKeys((*masker).packages, "spark.", `jars.packages`)
	registerKeys((*masker).jvmOptions, "spark.", `driver.extraJavaOptions executor.extraJavaOptions driver.defaultJavaOptions
		executor.defaultJavaOptions yarn.am.extraJavaOptions`)
	registerKeys((*masker).word, "spark.", `submit.deployMode scheduler.mode executor.id io.compression.codec
		eventLog.compression.codec shuffle.manager sql.catalogImplementation sql.storeAssignmentPolicy
		sql.parquet.compression.codec sql.parquet.outputTimestampType sql.sources.partitionOverwriteMode
		sql.legacy.timeParserPolicy sql.parquet.datetimeRebaseModeInRead sql.parquet.datetimeRebaseModeInWrite
		sql.parquet.int96RebaseModeInRead sql.parquet.int96RebaseModeInWrite sql.avro.datetimeRebaseModeInRead
		sql.avro.datetimeRebaseModeInWrite`)
	registerKeys((*masker).word, "fs.s3a.", `committer.name endpoint.region fast.upload.buffer experimental.input.fadvise`)
	registerKeys((*masker).timeZone, "", `spark.sql.session.timeZone table.local-time-zone`)

	registerKeys((*masker).name, "", `yarn.application.queue kubernetes.cluster-id
		kubernetes.namespace jobmanager.rpc.address jobmanager.bind-host taskmanager.host taskmanager.bind-host rest.address
		rest.bind-address`)
	registerKeys((*masker).places, "", `state.checkpoints.dir state.savepoints.dir execution.checkpointing.dir
		execution.checkpointing.savepoint-dir execution.savepoint.path high-availability.storageDir pipeline.jars`)
	registerKeys((*masker).jvmOptions, "env.java.", `opts opts.all opts.jobmanager opts.taskmanager opts.client`)
	registerKeys((*masker).word, "", `execution.target execution.runtime-mode execution.checkpointing.mode execution.checkpointing.storage
		execution.checkpointing.externalized-checkpoint-retention state.backend state.backend.type state.checkpoint-storage
		restart-strategy restart-strategy.type jobmanager.execution.failover-strategy jobmanager.scheduler high-availability
		high-availability.type classloader.resolve-order table.exec.sink.upsert-materialize
		write.operation index.type table.type compaction.trigger.strategy`)
	registerKeys((*masker).dateFormat, "", `write.partition.format`)
}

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
		group, rest, _ := strings.Cut(item, ":")
		artifact, version, _ := strings.Cut(rest, ":")
		switch {
		case !coordinate.MatchString(item):
			return keepIf(m.hidden && standInWord().MatchString(item), item)
		case known.Package.Has(group):
			return group + ":" + m.artifact(artifact) + ":" + m.version(version)
		}
		return m.name(item)
	})
}

var (
	// jvmOption is one argument of a command line, whose quotes may be left open.
	jvmOption = regexp.MustCompile(`(?s)(?:"(?:\\.|[^"\\])*"?|'[^']*'?|\\.|[^\s"'\\])+`)
	// plainOption matches the JVM's own options whose values are numbers or the JDK's modules.
	plainOption = regexp.MustCompile(`^(-XX:[+-]\w+|-XX:\w+=\d{1,12}(\.\d{1,3})?[kKmMgG]?|` +
		`-X(mx|ms|mn|ss)\d+[kKmMgG]?|-verbose:(gc|class)|-server|-ea|` +
		`--add-(opens|exports)=(java|jdk)\.[a-z.]+/(java|sun|jdk|com\.sun)\.[a-z0-9.]+=ALL-UNNAMED|--add-modules=(java|jdk)\.[a-z.]+)$`)
	valuedOption = regexp.MustCompile(`^(-XX:\w+=|-(?:Xlog|Xloggc|javaagent|agentlib|agentpath):)`)
	// knownProperty matches the system properties that hold a zone, an encoding or a switch.
	knownProperty = regexp.MustCompile(`^(user\.(timezone|language|country)|` +
		`(file|sun\.jnu)\.encoding|java\.net\.preferIPv[46](Stack|Addresses)|` +
		`jdk\.reflect\.useDirectMethodHandle|io\.netty\.tryReflectionSetAccessible|java\.security\.manager)$`)
)

// jvmName matches the name of one of the JVM's flags, or of a package that it is told to open.
var jvmName = regexp.MustCompile(`^(?:-XX:[+-]?(\w+)|--add-(?:opens|exports)=(?:java\.base|java\.security\.jgss)/([\w.]+)|--add-)`)

// isKnownOption rejects an option that has the form of the JVM's own, but a name that the JDK does not have.
func isKnownOption(option string) bool {
	name := jvmName.FindStringSubmatch(option)
	return name == nil || known.JVMFlag.Has(name[1]) || known.Package.Has(name[2])
}

// jvmOptions keeps the options that tune the JVM. Of any other it keeps the name at most.
func (m *masker) jvmOptions(value string) string {
	options := jvmOption.FindAllString(value, -1)
	for i, option := range options {
		key, text, valued := strings.Cut(option, "=")
		key, property := strings.CutPrefix(key, "-D")
		switch {
		case m.names != nil && !isKnownOption(option):
			options[i] = masked
		case plainOption.MatchString(option):
		case property && valued && key == "user.timezone":
			options[i] = "-D" + key + "=" + m.timeZone(text)
		case property && valued && knownProperty.MatchString(key) && (text == "true" || text == "false"):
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
