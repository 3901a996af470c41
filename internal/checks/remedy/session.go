package remedy

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/privacy/safe"
)

// session is the Spark session in which a remedy runs. It is in Spark SQL wherever that can do the job.
//
// Otherwise it is in PySpark, and each statement depends on the one that holds the options. So if a value there has not
// been filled in, nothing runs, even in a shell that carries on after an error.
type session struct {
	Table
	settings    settings
	python      bool
	noChangelog bool // it opens only if the table is not in Flink's changelog mode
	catalog     bool // the table is in the catalog while the remedy runs
}

// reach is how a remedy gets at the table.
type reach int

const (
	byPath   reach = iota // procedures that take a path
	byName                // procedures that take only a name in the catalog
	asFrames              // DataFrames
)

// Hudi takes a catalog's location for a path without decoding it, so it finds no table at one that a URI has to escape.
var catalogSafe = regexp.MustCompile(`^[\w./:=@+,-]+$`)

func (t Table) open(how reach, s settings) *session {
	database := t.facts.Config.Database()
	listable := (t.elsewhere() || catalogSafe.MatchString(t.facts.Location)) &&
		(database == "" || plainIdentifier.MatchString(database) && database == strings.ToLower(database))
	python := how == asFrames || how == byName && !listable || slices.ContainsFunc(s, func(one setting) bool { return !one.plain })
	return &session{Table: t, settings: s, python: python, catalog: how == byName && !python}
}

// openToRewrite is open for a remedy that rewrites data files. Flink's changelog mode marks a deleted row in a column of its
// own, which Spark's services ignore, so that the row would come back. Only the data files show that mode.
func (t Table) openToRewrite(how reach, s settings) *session {
	changelog := t.facts.Flink() || strings.EqualFold(t.given("hoodie.allow.operation.metadata.field", "changelog.enabled"), "true")
	if changelog {
		how = asFrames
	}
	opened := t.open(how, s)
	opened.noChangelog = changelog
	return opened
}

// name is made from the table's location, so in a catalog it can mean no other table.
func (t Table) name() safe.Text {
	return safe.Name(fmt.Sprintf("hudi_doctor_%.8x", sha256.Sum256([]byte(t.facts.Location))))
}

// catalogName is in the table's own database, since Hudi 0.x refuses any other.
func (s *session) catalogName() safe.Text {
	if database := s.facts.Config.Database(); database != "" {
		return safe.Name(database) + "." + s.name()
	}
	return "default." + s.name()
}

var (
	stopWriters = declare("stop-writers", Proven)
	openSQL     = declare("open-sql-session", Proven)
	openPySpark = declare("open-pyspark-session", Proven)
	addName     = declare("add-to-catalog", Proven)
)

// stop is the first step of whatever changes the table.
func (t Table) stop() Step {
	text := safe.Text("Stop every job that writes the table or runs its services, and wait until they have ended.")
	if t.facts.Flink() {
		text += " Stop Flink with a savepoint, so that it commits what it has written."
	}
	return stopWriters.say(text)
}

// begin returns the steps that come before the remedy's own.
func (s *session) begin() Steps {
	action := safe.Text("Open a new session with the writers' Hudi release and jars, and give it the table's settings.")
	switch {
	case s.unknownLockOptions():
		action += " Add the writers' other lock options, which are not shown since they may be secrets."
	case s.lockProvider() != "":
		action += " It takes the writers' lock."
	}
	steps := Steps{s.stop(), s.prepare(action)}
	if !s.catalog {
		return steps
	}
	var statements []safe.Text
	if database := s.facts.Config.Database(); database != "" && database != "default" {
		statements = append(statements, s.sql("create database if not exists "+safe.Name(database)))
	}
	statements = append(statements, s.unlist(), s.sql("create table "+s.catalogName()+" using hudi location "+s.sqlPath()))
	listing := s.step(addName, "Add the table to the catalog, under a name that is made from its location.", statements...)
	if !s.atLeast(1, 0) {
		listing.Warning = "Hudi 0.x then rewrites hoodie.properties, adding the schema and, if it names no database, `default`."
	}
	return append(steps, listing)
}

func (s *session) prepare(action safe.Text) Step {
	if !s.python {
		var statements []safe.Text
		for _, one := range s.settings {
			statements = append(statements, "set "+safe.Key(one.key)+"="+one.value+";")
		}
		return openSQL.run(action, InSQL, statements...)
	}
	open := safe.Text("session = spark.builder.config(conf=SparkConf(False).setAll(options.items())).getOrCreate()")
	if s.noChangelog {
		open = `assert "_hoodie_operation" not in spark.read.format("hudi").load(` + s.pythonPath() +
			`).columns, "This is a changelog table, which only Flink may rewrite."; ` + open
	}
	lines := slices.Concat([]safe.Text{"from pyspark import SparkConf", "session = options = None"}, pythonOptions(s.settings),
		[]safe.Text{open})
	return openPySpark.run(action, InPySpark, lines...)
}

func pythonOptions(s settings) []safe.Text {
	lines := []safe.Text{"options = {"}
	for _, one := range s {
		value := one.value
		if !one.asked {
			value = pythonString(value)
		}
		lines = append(lines, `    "`+safe.Key(one.key)+`": `+value+",")
	}
	return append(lines, "}")
}

// unlist takes the name out of the catalog. The table is external, so its files stay.
func (s *session) unlist() safe.Text { return s.sql("drop table if exists " + s.catalogName()) }

var dropName = declare("drop-from-catalog", Proven)

// end returns the steps that come after the remedy's own.
func (s *session) end() Steps {
	if !s.catalog {
		return nil
	}
	return Steps{s.step(dropName, "Take the name out of the catalog, which leaves the table's files as they are.", s.unlist())}
}

// around puts a remedy's own steps into the session.
func (s *session) around(steps ...Step) Steps { return slices.Concat(s.begin(), steps, s.end()) }

func (s *session) step(k Kind, action safe.Text, statements ...safe.Text) Step {
	if s.python {
		return k.run(action, InPySpark, statements...)
	}
	return k.run(action, InSQL, statements...)
}

// sql returns a statement that prints nothing of interest.
func (s *session) sql(statement safe.Text) safe.Text {
	if s.python {
		return "session.sql(" + pythonString(statement) + ")"
	}
	return statement + ";"
}

// query returns a statement whose rows are shown.
func (s *session) query(statement safe.Text) safe.Text {
	if s.python {
		return s.sql(statement) + ".show(100, False)"
	}
	return s.sql(statement)
}

// call runs one of Hudi's procedures that take a path. Each argument is "name => value".
func (s *session) call(procedure safe.Text, arguments ...safe.Text) safe.Text {
	return s.query("call " + procedure + "(" + safe.Join(append([]safe.Text{"path => " + s.sqlPath()}, arguments...), ", ") + ")")
}

// callByName runs one that takes only a name.
func (s *session) callByName(procedure safe.Text, arguments ...safe.Text) safe.Text {
	return s.query("call " + procedure + "(" + safe.Join(append([]safe.Text{"table => '" + s.catalogName() + "'"}, arguments...), ", ") + ")")
}

// withClient stands in for such a procedure where the catalog cannot hold the table. It opens the write client as the
// procedures do, and runs the given lines, which call it.
func (s *session) withClient(lines ...safe.Text) []safe.Text {
	return slices.Concat([]safe.Text{
		"jvm = session._jvm",
		"client = jvm.org.apache.hudi.HoodieCLIUtils.createHoodieWriteClient(session._jsparkSession, " + s.pythonPath() +
			", jvm.PythonUtils.toScalaMap({}), jvm.scala.Option.empty())",
	}, lines, []safe.Text{"client.close()"})
}
