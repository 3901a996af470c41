package policy

import (
	"slices"
	"strings"
	"unicode"

	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/known"
	"hudidoctor/internal/privacy/standin"
)

// The owner sees every class and frame. What is posted has those of the libraries, and stand-ins for the rest: a name
// under org.apache is as likely to be the job's own as any other.

// class masks the full name of a class, which may have a method after it.
func (m *masker) class(name string) string {
	if m.names == nil || name == "" {
		return name
	}
	dot := strings.LastIndexByte(name, '.')
	if class := name[:max(dot, 0)]; startsUpper(class[strings.LastIndexByte(class, '.')+1:]) && !startsUpper(name[dot+1:]) {
		return m.method(class, name[dot+1:])
	}
	if start, ok := libraryClass(name); ok {
		outer, _, _ := strings.Cut(name[start:], "$")
		shown := outer + m.identifiers("Class", name[start+len(outer):])
		if start > 0 {
			return m.standIn("package", name[:start-1]) + "." + shown
		}
		return shown
	}
	if dot < 0 && known.SourceFile.Has(name+".java") && strings.HasSuffix(name, "Exception") { // Thrift prints no package
		return name
	}
	for end := dot; end > 0; end = strings.LastIndexByte(name[:end], '.') {
		if known.Package.Has(name[:end]) {
			return name[:end+1] + m.standIn("Class", name[end+1:])
		}
	}
	return standin.OwnPackage + m.standIn("Class", name)
}

func startsUpper(name string) bool {
	return name != "" && (unicode.IsUpper(rune(name[0])) || name[0] == '$')
}

// libraryClass returns where in a name that of a library's class starts. A vendor may have moved the library under a
// package of its own, as EMR does with AWS's. It takes two levels of package to tell that from chance, as in com.acme.scala.App.
func libraryClass(name string) (start int, ok bool) {
	outer, _, _ := strings.Cut(name, "$")
	for {
		if known.Class.Has(outer[start:]) || known.Class.Has(withoutCounter(outer[start:])) {
			return start, true
		}
		dot := strings.IndexByte(outer[start:], '.')
		start += dot + 1
		if dot < 0 || strings.Count(outer[start:], ".") < 2 {
			return 0, false
		}
	}
}

// withoutCounter takes off the number that tells generated classes and methods apart.
func withoutCounter(name string) string {
	const longest = 4
	if bare := strings.TrimRight(name, "0123456789"); len(name)-len(bare) <= longest {
		return bare
	}
	return name
}

// identifiers masks the parts, between "$" signs, of the name of a library's method or nested class.
func (m *masker) identifiers(prefix, name string) string {
	return mapParts(name, "$", func(part string) string {
		if known.Identifier.Has(part) || known.Identifier.Has(withoutCounter(part)) {
			return part
		}
		return m.standIn(prefix, part)
	})
}

// javaMethods say where in a class an exception came from, and are the same in every program.
var javaMethods = []string{"main", "<init>", "<clinit>"}

const sparkGenerated = "org.apache.spark.sql.catalyst.expressions.GeneratedClass$"

// generatedWords are those in the methods that Spark generates which no jar has as a method's name.
var generatedWords = strings.Fields(`hashAgg sortAgg smj bhj shj bnlj columnartorow inputadapter locallimit serializefromobject
	deserializetoobject mapelements nextBatch doAggregateWithKeys doAggregateWithoutKey addToSorter findNextJoinRows`)

func (m *masker) method(class, name string) string {
	shown := m.class(class)
	if strings.HasPrefix(class, sparkGenerated) { // as project_doConsume_0$, or hashAgg_doAggregateWithKeys_1$
		return shown + "." + mapParts(name, "_", func(part string) string {
			if slices.Contains(generatedWords, part) {
				return part
			}
			return m.identifiers("method", part)
		})
	}
	if _, inLibrary := libraryClass(class); inLibrary && !strings.Contains(class, ".$Proxy") { // a proxy has the methods of any interface
		return shown + "." + m.identifiers("method", name)
	}
	if slices.Contains(javaMethods, name) {
		return shown + "." + name
	}
	return shown + "." + m.standIn("method", name)
}

var (
	framePattern = text.Pattern(`^(?:(.*)\.)?([^.()]+)\((.*?)(:-?\d{1,5})?\)$`)
	// noFiles stand in a frame where its file would.
	noFiles = []string{"", "Native Method", "Unknown Source", "generated.java", "<console>", "<stdin>", "<string>", "<unknown>"}
)

// frame masks a frame of Java, as "a.b.C.method(C.java:12)", or of Python, as "function(file.py:12)".
func (m *masker) frame(frame string) string {
	frame = withoutNeedlessMark(frame)
	if m.names == nil {
		return frame
	}
	parts := framePattern().FindStringSubmatch(frame)
	if parts == nil {
		return m.standIn("frame", frame)
	}
	class, method, file, line := parts[1], parts[2], parts[3], parts[4]
	if class == "" {
		if known.PythonFrame.Has(file + " " + method) {
			return frame
		}
		if method != "<module>" && method != "<lambda>" {
			method = m.standIn("method", method)
		}
		return method + "(" + m.sourceFile(file, false) + line + ")"
	}
	_, inLibrary := libraryClass(class)
	return m.method(class, method) + "(" + m.sourceFile(file, inLibrary) + line + ")"
}

// withoutNeedlessMark drops the "./" with which the log reader marks a Python file outside PySpark, unless the frame would
// then be posted as PySpark's.
func withoutNeedlessMark(frame string) string {
	function, place, marked := strings.Cut(frame, "(./")
	file, _, _ := strings.Cut(place, ":")
	if !marked || known.PythonFrame.Has(file+" "+function) {
		return frame
	}
	return function + "(" + place
}

var sourceExtension = text.Pattern(`\.(java|scala|kt|py|R)$`)

// sourceFile keeps a name only in a library's frame, since a job's own file may be called as one of theirs is.
func (m *masker) sourceFile(name string, inLibrary bool) string {
	if m.names == nil || slices.Contains(noFiles, name) || inLibrary && known.SourceFile.Has(name) {
		return name
	}
	extension := sourceExtension().FindString(name)
	return m.standIn("source", strings.TrimSuffix(name, extension)) + extension
}

var javaPackage = text.Pattern(`^(?:[a-z_]\w*\.)+([A-Z$])`)

func withoutPackage(name string) string { return javaPackage().ReplaceAllString(name, "$1") }

var (
	versionNumber = text.Pattern(`^\d{1,2}(\.(\d{1,3}|x)){0,3}\b`)
	versionSuffix = text.Pattern(`^([-.+_](?i:snapshot|incubating|rc|beta|alpha|preview|amzn|aws|emr|cdh|hdp|dbr)?\d{0,3})*$`)
)

// version keeps the numbers of a library's version, and the suffixes of releases and of the large vendors.
func (m *masker) version(text string) string {
	number := versionNumber().FindString(text)
	suffix := text[len(number):]
	switch {
	case m.names == nil, versionSuffix().MatchString(suffix) && len(suffix) <= len("-amzn-100-SNAPSHOT"):
		return text
	case number == "":
		return m.standIn("version", text)
	}
	return number + suffix[:1] + m.standIn("version", suffix[1:])
}

// artifactWords make up the names of the jars of Hudi, and of what a job loads beside them.
var artifactWords = strings.Fields(`hudi spark flink hadoop hive java scala bundle slim utilities client common datasource io mr sync
	cli kafka connect presto trino timeline server service datahub adb aws gcp azure sdk cloud sql avro parquet streaming`)

var artifactNumber = text.Pattern(`\d{1,2}(\.(\d{1,2}|x)){0,2}$`)

func (m *masker) artifact(name string) string {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '-' || r == '_' }) {
		word = artifactNumber().ReplaceAllString(word, "")
		if word != "" && !slices.Contains(artifactWords, word) {
			return m.name(name)
		}
	}
	return name
}
