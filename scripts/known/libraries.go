package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"log"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"hudidoctor/internal/privacy/known"
)

var (
	// unusedJars are those of Spark's that no write or query of a table passes through.
	unusedJars = regexp.MustCompile(`^(algebra|arpack|blas|breeze|cats|commons-math|datasketches|` +
		`hive-(beeline|cli|llap)|ivy|jaxb|jline|JLarge|` +
		`JTransforms|kubernetes-model|lapack|mesos|scala-compiler|spark-(graphx|mesos|mllib)|spire|tink)`)
	// unusedClasses are the services in AWS's bundle that Hudi does not call, and names of places and languages.
	unusedClasses = regexp.MustCompile(`^com/amazonaws/services/|^classes/sun/(util|text)/(resources|cldr)/`)
	usedServices  = regexp.MustCompile(`^com/amazonaws/services/((s3|securitytoken)/|` +
		`(glue|dynamodbv2|kms|sqs)/([^/]*|model/\w*Exception\.class)$)`)
)

// madeClasses are in no jar here: they are generated at run time, or belong to another release of the JDK.
var madeClasses = strings.Fields(`org.apache.spark.sql.catalyst.expressions.GeneratedClass$GeneratedIteratorForCodegenStage
	org.apache.spark.sql.catalyst.expressions.GeneratedClass$SpecificUnsafeProjection$SpecificSafeProjection$SpecificPredicate
	jdk.internal.reflect.GeneratedMethodAccessor jdk.internal.reflect.GeneratedConstructorAccessor
	jdk.internal.reflect.DirectMethodHandleAccessor jdk.internal.reflect.DirectConstructorHandleAccessor
	sun.reflect.GeneratedMethodAccessor sun.reflect.GeneratedConstructorAccessor sun.reflect.NativeMethodAccessorImpl
	sun.reflect.DelegatingMethodAccessorImpl sun.reflect.NativeConstructorAccessorImpl sun.reflect.DelegatingConstructorAccessorImpl
	sun.misc.Launcher$AppClassLoader com.sun.proxy.$Proxy jdk.proxy1.$Proxy jdk.proxy2.$Proxy java.lang.Object$Lambda`)

// olderFlags are those of Java 8 that Spark's and EMR's defaults have, and that the JDK here no longer does.
var olderFlags = strings.Fields(`UseConcMarkSweepGC UseParNewGC CMSInitiatingOccupancyFraction CMSClassUnloadingEnabled
	UseCMSInitiatingOccupancyOnly PermSize MaxPermSize PrintGCDateStamps PrintGCTimeStamps PrintGCApplicationStoppedTime`)

func (e entries) addLibraries(in inputs) {
	patterns := []string{"spark/jars/*.jar", "flink/lib/flink-*.jar", "s3a/*.jar", "clients/*.jar", "spark/python/lib/*.zip"}
	for _, r := range in.releases {
		if r.hasJar {
			patterns = append(patterns, "hudi/hudi-*-"+r.name+".jar")
		}
	}
	for _, pattern := range patterns {
		files := must(filepath.Glob(filepath.Join(in.tools, pattern)))
		if len(files) == 0 {
			log.Fatalf("no file matches %s", pattern)
		}
		for _, file := range files {
			if !unusedJars.MatchString(filepath.Base(file)) {
				e.addZip(must(os.ReadFile(file)))
			}
		}
	}
	for _, module := range []string{"java.base", "java.sql", "java.naming", "java.management", "java.security.jgss", "jdk.unsupported"} {
		e.addZip(must(os.ReadFile(filepath.Join(in.jdk, "jmods", module+".jmod")))[len("JM10"):])
	}
	for _, name := range madeClasses {
		e.addClass(class{name: name, sourceFile: strings.TrimPrefix(path.Ext(name), ".") + ".java"})
	}
	for _, row := range in.rows("jvm", "flag") {
		e.add(known.JVMFlag, row[0])
	}
	for _, name := range olderFlags {
		e.add(known.JVMFlag, name)
	}
	for _, row := range in.rows("python", "class") {
		e.add(known.Class, row[0])
	}
	for _, row := range in.rows("source", "class") {
		outer, _, _ := strings.Cut(path.Ext(row[0])[1:], "$")
		e.addClass(class{name: row[0], sourceFile: outer + ".java"})
	}
	source := class{name: "org.apache.hudi.Main", texts: in.rows("source", "texts")}
	for _, row := range in.rows("source", "method") {
		source.methods = append(source.methods, row[0])
	}
	for _, row := range in.rows("source", "enum") {
		source.enums = append(source.enums, row[0])
	}
	e.addMembers(source)
}

func (e entries) addZip(data []byte) {
	for _, file := range must(zip.NewReader(bytes.NewReader(data), int64(len(data)))).File {
		content := func() []byte { return must(io.ReadAll(must(file.Open()))) }
		switch name := file.Name; {
		case unusedClasses.MatchString(name) && !usedServices.MatchString(name), strings.HasSuffix(name, "module-info.class"):
		case strings.HasSuffix(name, ".class"):
			e.addClass(readClass(content()))
		case strings.HasSuffix(name, ".jar"): // Flink keeps its planner and its RPC in jars of their own
			e.addZip(content())
		case strings.HasSuffix(name, ".py") && !strings.Contains(name, "/tests/"):
			e.addPython(name, string(content()))
		case path.Base(name) == "error-classes.json":
			e.addErrorClasses(content())
		}
	}
}

var parameter = regexp.MustCompile(`<\w+>`)

// addErrorClasses reads the templates of Spark's messages.
func (e entries) addErrorClasses(data []byte) {
	var classes map[string]struct {
		Message  []string
		SubClass json.RawMessage
	}
	check(json.Unmarshal(data, &classes))
	for name, c := range classes {
		e.add(known.Enum, name)
		e.addTexts([]string{parameter.ReplaceAllString(strings.Join(c.Message, "\n"), known.AnyValue)})
		if c.SubClass != nil {
			e.addErrorClasses(c.SubClass)
		}
	}
}

var (
	pythonDefinition = regexp.MustCompile(`(?m)^\s*(?:async )?(def|class) (\w+)`)
	pythonString     = regexp.MustCompile(`"((?:[^"\\\n]|\\.)+)"`)
	pythonErrors     = regexp.MustCompile(`(?s)ERROR_CLASSES_JSON = """(.*?)"""`)
)

// addPython reads a module of PySpark or Py4J. PySpark's own strings are mostly the sample rows of its documentation.
func (e entries) addPython(file, source string) {
	module := strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".")
	for _, name := range []string{"<module>", "<lambda>", "<listcomp>", "<genexpr>"} {
		e.add(known.PythonFrame, path.Base(file)+" "+name)
	}
	for _, m := range pythonDefinition.FindAllStringSubmatch(source, -1) {
		if m[1] == "def" {
			e.add(known.PythonFrame, path.Base(file)+" "+m[2])
		} else if strings.HasSuffix(m[2], "Exception") || strings.HasSuffix(m[2], "Error") {
			e.add(known.Class, module+"."+m[2])
			e.add(known.Class, "pyspark.sql.utils."+m[2]) // where they were up to Spark 3.3
		}
	}
	if m := pythonErrors.FindStringSubmatch(source); m != nil {
		e.addErrorClasses([]byte(strings.ReplaceAll(m[1], `\\`, `\`)))
	}
	if strings.HasPrefix(module, "py4j.") {
		for _, m := range pythonString.FindAllStringSubmatch(source, -1) {
			e.addTexts([]string{unescape.Replace(m[1])})
		}
	}
}
