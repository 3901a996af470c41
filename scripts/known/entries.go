package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"hudidoctor/internal/privacy/known"
)

// entries is the table of fixed text in the making.
type entries map[known.Hash]bool

func (e entries) hashes() []known.Hash { return slices.Collect(maps.Keys(e)) }

func (e entries) add(kind known.Kind, text string) { e[kind.Hash(text)] = true }

func (e entries) addClass(c class) {
	dot := strings.LastIndexByte(c.name, '.')
	if dot < 0 {
		return
	}
	outer, nested, _ := strings.Cut(c.name[dot+1:], "$")
	e.add(known.Class, c.name[:dot+1]+outer)
	e.add(known.Package, c.name[:dot])
	e.add(known.SourceFile, c.sourceFile)
	e.addIdentifiers(nested)
	e.addMembers(c)
}

func (e entries) addIdentifiers(name string) {
	for part := range strings.SplitSeq(name, "$") {
		e.add(known.Identifier, part)
	}
}

var (
	// configured matches the classes whose constants an option's value may be compared with.
	configured = regexp.MustCompile(`^org\.apache\.(hudi\.|spark\.(internal|deploy|sql\.internal|io|scheduler|storage|shuffle)|` +
		`flink\.(configuration|core|runtime\.state|streaming\.api|table\.api\.config)|parquet\.(hadoop|schema)|hadoop\.fs\.s3a)`)
	// printedEnums matches the classes whose enums are states and types. Others have countries, currencies and SQL's words.
	printedEnums = regexp.MustCompile(`^org\.apache\.(hudi\.(avro|client|common|config|exception|` +
		`index|internal|io|keygen|metadata|sink|table|Main)|` +
		`avro\.Schema|parquet\.(schema|column|hadoop)|flink\.(runtime\.(checkpoint|execution)|api\.common\.JobStatus))`)
	word = regexp.MustCompile(`^[\w-]{1,40}$`)
	key  = regexp.MustCompile(`^[a-z][a-z0-9_-]*(\.[a-zA-Z][\w-]*)+\.?$`)
	// notKey matches the names of classes, whose heads and tails would be taken for those of keys.
	notKey = regexp.MustCompile(`^(org|com|net|scala|javax?|jdk|sun|io|software)\.(.*\.)?[A-Z]|^(org|com|software)\.`)
	// formatted matches what String.format, SLF4J and MessageFormat replace.
	formatted = regexp.MustCompile(`%(\d\$)?[-#+0,]*\d*(\.\d+)?[sSdfxXbcn]|\{\d?\}`)
)

func (e entries) addMembers(c class) {
	for _, name := range c.methods {
		e.addIdentifiers(name)
	}
	isConfigured := configured.MatchString(c.name)
	for _, name := range c.enums {
		if printedEnums.MatchString(c.name) && name == strings.ToUpper(name) && len(name) > 2 {
			e.add(known.Enum, name)
		}
		if isConfigured {
			e.add(known.Word, strings.ToLower(name))
		}
	}
	for _, texts := range c.texts {
		for _, text := range texts {
			if isConfigured && word.MatchString(text) {
				e.add(known.Word, strings.ToLower(text))
			}
			if key.MatchString(text) && !notKey.MatchString(text) {
				e.addKey(text)
			}
		}
		e.addTexts(texts)
	}
}

// addKey takes a key that ends in a dot for the head of others.
func (e entries) addKey(key string) {
	whole := !strings.HasSuffix(key, ".")
	if whole {
		e.add(known.Key, key)
	}
	for i := range key {
		if key[i] == '.' {
			e.add(known.KeyHead, key[:i])
		}
		if key[i] == '.' && whole {
			e.add(known.KeyTail, key[i+1:])
		}
	}
}

// generatedCode matches the templates of Spark's and Flink's code generators, which no message quotes.
var generatedCode = regexp.MustCompile(`[;{}]\s*\n`)

func (e entries) addTexts(texts []string) {
	var templates []string
	for _, text := range texts {
		if !generatedCode.MatchString(text) {
			templates = append(templates, formatted.ReplaceAllStringFunc(text, placeholder))
		}
	}
	for _, hash := range known.Learn(templates) {
		e[hash] = true
	}
}

func placeholder(format string) string {
	switch format[len(format)-1] {
	case 'n':
		return "\n"
	case 'd':
		return known.IntValue
	}
	return known.AnyValue
}
