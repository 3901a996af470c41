// Command known writes the tables of internal/hudi/options and internal/privacy/known. update.sh runs it, after the Java
// programs beside it have printed what only a JVM can tell.
package main

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"strings"

	"hudidoctor/internal/privacy/known"
)

// inputs says where everything is.
type inputs struct {
	facts, tools, jdk string
	releases          []release // oldest first
}

// release is a line of releases.txt.
type release struct {
	name   string
	hasJar bool
}

func main() {
	var in inputs
	flag.StringVar(&in.facts, "facts", "", "the folder of what the Java programs printed, and of each release's source")
	flag.StringVar(&in.tools, "tools", "", "the folder of scripts/tools.sh")
	flag.StringVar(&in.jdk, "jdk", "", "the JDK's home")
	onlyOptions := flag.Bool("only-options", false, "keep the fixed text, and add the options' keys and classes to it")
	flag.Parse()
	for line := range strings.Lines(string(must(os.ReadFile("scripts/known/releases.txt")))) {
		if cells := strings.Fields(line); cells[0] != "#" {
			in.releases = append(in.releases, release{cells[0], cells[1] == "jar"})
		}
	}

	text, encode := entries{}, known.Extend
	if !*onlyOptions {
		text.addLibraries(in)
		encode = known.Encode
	}
	hudi := in.readReleases()
	check(os.WriteFile("internal/hudi/options/hudi.tsv", hudiOptions(hudi, text), 0o644))
	check(os.WriteFile("internal/hudi/options/classes.tsv", hudiClasses(hudi, text), 0o644))
	check(os.WriteFile("internal/hudi/options/engines.tsv", engineOptions(in, text), 0o644))
	check(os.WriteFile("internal/privacy/known/table.bin", encode(text.hashes()), 0o644))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

var unescape = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r")

// rows returns the cells, after the first, of the rows of one sort that a program printed.
func (in inputs) rows(file, sort string) (rows [][]string) {
	for line := range strings.Lines(string(must(os.ReadFile(filepath.Join(in.facts, file+".tsv"))))) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i := range cells {
			cells[i] = unescape.Replace(cells[i])
		}
		if cells[0] == sort {
			rows = append(rows, cells[1:])
		}
	}
	if len(rows) == 0 {
		log.Fatalf("%s.tsv has no row of the sort %q", file, sort)
	}
	return rows
}
