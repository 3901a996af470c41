// Package options is the table of the options that Hudi has in each release, and of those that Spark, Flink and Hadoop declare.
// scripts/known/update.sh generates it from their jars, and from Hudi's source for the modules that are not in its Spark bundle
// and for the releases before 0.15. Nothing is loaded: a key is looked up in the text.
package options

import (
	"slices"
	"strings"
)

// Option is one declaration of a key. A key has several if it changed between releases, if Flink has its own, or if two
// classes disagree on it.
type Option struct {
	Key     string
	Engine  Engine
	Type    Type
	Older   []string // other spellings that are still read
	Choices []string // for the type Choice

	// The rest is known only for Hudi's options.

	Default    string
	HasDefault bool // false too if it is worked out when the job runs
	// SparkDefault is what a writer on Spark uses instead, if Hudi's builder overrides Default or works one out.
	SparkDefault string
	// First and Last are the oldest and newest of Releases that have this declaration.
	First, Last string
	// Since and DeprecatedAfter are the releases that Hudi itself names, if it does.
	Since, DeprecatedAfter string
	Class                  string // that declares it, as HoodieTableConfig for a property of the table
	Unit                   Unit
	Traits                 Traits
	// Successor is the key that the next release has in its place, if that no longer reads this one.
	Successor string
}

// Engine is who reads an option.
type Engine string

// The engines.
const (
	AnyEngine Engine = "any"
	Spark     Engine = "spark"
	Flink     Engine = "flink"
	Streamer  Engine = "streamer"
	Connect   Engine = "connect" // Kafka Connect
	Hadoop    Engine = "hadoop"
)

// Type is the type as which Hudi parses a value. Failing that it is the declared type, or for a string that of the default.
type Type string

// The types.
const (
	Boolean  Type = "boolean"
	Integer  Type = "integer"
	Number   Type = "number"
	Duration Type = "duration"
	Size     Type = "size"
	Choice   Type = "choice"
	Class    Type = "class"
	List     Type = "list"
	Text     Type = "text"
)

// Unit is what a number counts, where its key or its description tells.
type Unit string

// The units.
const (
	Bytes        Unit = "bytes"
	Megabytes    Unit = "megabytes"
	Milliseconds Unit = "milliseconds"
	Seconds      Unit = "seconds"
	Minutes      Unit = "minutes"
	Hours        Unit = "hours"
)

// SafeValue implements safe.Value.
func (Unit) SafeValue() {}

// Traits are what else is known of an option.
type Traits uint

// The traits.
const (
	Parsed        Traits = 1 << iota // the code of a jar was seen to parse the value as its Type
	Int32                            // as a Java int
	StrictBoolean                    // by Scala, which refuses what Java takes for false
	ExactCase                        // as a constant of an enum, with no change of letter case
	Stored                           // it is a property in hoodie.properties
	OnlyStored                       // and no class of a writer declares it
	Undeclared                       // it is only a string in the code. If it ends in a dot, it starts keys that the user completes
	Unbundled                        // it is not in the Spark bundle, so it is known from the source of about that release
)

var traitNames = []string{"parsed", "int", "strict", "case", "stored", "only-stored", "undeclared", "unbundled"}

// Has reports whether the option has any of the traits.
func (o Option) Has(traits Traits) bool { return o.Traits&traits != 0 }

func (t Traits) String() string {
	var names []string
	for i, name := range traitNames {
		if t&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

func parseTraits(cell string) (t Traits) {
	for name := range strings.SplitSeq(cell, ",") {
		if i := slices.Index(traitNames, name); i >= 0 {
			t |= 1 << i
		}
	}
	return t
}
