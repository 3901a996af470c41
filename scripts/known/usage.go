package main

import (
	"slices"
	"strings"
	"unicode"

	"hudidoctor/internal/hudi/options"
)

// reading is one way in which Hudi's code parses an option's value. Most options are declared as strings, so only this tells
// their type.
type reading struct {
	kind    options.Type
	traits  options.Traits
	choices string
}

// parsers are the methods of Hudi, Java and Scala that parse a value.
var parsers = map[string]reading{
	"getInt": {kind: options.Integer, traits: options.Int32}, "getInteger": {kind: options.Integer, traits: options.Int32},
	"parseInt": {kind: options.Integer, traits: options.Int32}, "toInt": {kind: options.Integer, traits: options.Int32},
	"getLong": {kind: options.Integer}, "parseLong": {kind: options.Integer}, "toLong": {kind: options.Integer},
	"getDouble": {kind: options.Number}, "parseDouble": {kind: options.Number}, "toDouble": {kind: options.Number},
	"getFloat": {kind: options.Number}, "parseFloat": {kind: options.Number}, "toFloat": {kind: options.Number},
	"getBoolean": {kind: options.Boolean}, "parseBoolean": {kind: options.Boolean},
	"toBoolean": {kind: options.Boolean, traits: options.StrictBoolean},
}

// passers are the methods through which a value may pass on its way from an option's field to a parser.
var passers = strings.Fields(`key defaultValue getString getProperty get getOrElse getOrDefault apply toString trim augmentString
	getProps MODULE$ <init> toUpperCase toLowerCase ROOT booleanValue intValue longValue`)

func plainName(method string) string {
	method = strings.TrimSuffix(method, "$extension")
	if method == "getOrDefault" {
		return method
	}
	return strings.TrimSuffix(strings.TrimSuffix(method, "OrDefault"), "WithAltKeys")
}

// readingAfter follows the uses that come after an option's field.
func readingAfter(uses []use, enums map[string][]string) (reading, bool) {
	traits := options.ExactCase
	for _, u := range uses[1:] {
		name := plainName(u.name)
		if r, ok := parsers[name]; ok {
			return r, true
		}
		if constants := enums[u.owner]; name == "valueOf" && constants != nil {
			return reading{options.Choice, traits, strings.Join(slices.Sorted(slices.Values(constants)), ",")}, true
		}
		if u != uses[0] && !slices.Contains(passers, name) {
			break
		}
		if name == "toUpperCase" || name == "toLowerCase" {
			traits = 0
		}
	}
	return reading{}, false
}

// addReadings gives each declaration the type with which the classes of its jar parse it.
func addReadings(all []declaration, classes []class) {
	keys, enums := map[use]string{}, map[string][]string{}
	for _, d := range all {
		keys[use{owner: d.owner, name: d.field}] = d.key
	}
	for _, c := range classes {
		enums[c.name] = c.enums
	}
	readings := map[string][]reading{}
	for _, c := range classes {
		for _, uses := range c.uses {
			for i, u := range uses {
				if key := keys[use{owner: u.owner, name: u.name}]; key != "" {
					if r, ok := readingAfter(uses[i:], enums); ok {
						readings[key] = append(readings[key], r)
					}
				}
			}
		}
	}
	for i := range all {
		all[i].apply(readings[all[i].key])
	}
}

// apply takes the readings if they agree on the type.
func (d *declaration) apply(readings []reading) {
	if len(readings) == 0 || slices.ContainsFunc(readings, func(r reading) bool { return r.kind != readings[0].kind }) {
		return
	}
	switch r := readings[0]; {
	case r.kind == options.Choice && d.fallback != "" && !strings.Contains(r.choices, strings.ToUpper(d.fallback[1:])):
		return // it is another option's enum
	case d.choices == "", r.kind == options.Integer && !unicode.IsDigit(rune(d.choices[0])):
		d.kind, d.choices = r.kind, r.choices
	}
	for _, r := range readings {
		d.traits |= r.traits | options.Parsed
	}
	if slices.ContainsFunc(readings, func(r reading) bool { return r.traits&options.Int32 == 0 }) {
		d.traits &^= options.Int32 // a side path may read a long as an int
	}
}
