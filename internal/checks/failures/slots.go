package failures

import (
	"regexp"
	"strings"

	"hudidoctor/internal/facts"
	"hudidoctor/internal/format/text"
	"hudidoctor/internal/hudi"
	"hudidoctor/internal/privacy/safe"
)

// slotKind says what may be taken from a message, and as what it is declared. No kind can show a row's value.
type slotKind struct {
	form    func() *regexp.Regexp // its first group is what is taken
	declare func(string) safe.Text
}

const (
	// identifier is a column's name, or the path to a nested one.
	identifier = `[\pL_][\pL\pN_$-]*(?:\.[\pL_][\pL\pN_$-]*)*`
	typeWord   = `(?i:(?:tiny|small|big)?int(?:eger|32|64|96)?|long|short|bytes?|float|double|string|boolean|binary|date|` +
		`(?:local-)?timestamp(?:_ntz|-m\w+s)?|decimal(?:Type)?(?:\(\d\d?, ?\d\d?\))?|null|void|array|map|struct|record|union|enum|` +
		`fixed(?:_len_byte_array)?|utf8|interval)`
)

// slotKinds are by the slot's name. A digit after the name makes another slot of the same kind, as in "{type2}".
var slotKinds = map[string]slotKind{
	"column":    {text.Pattern(`^(` + identifier + `)`), safe.Column},
	"columns":   {text.Pattern(`^(` + identifier + `(?:, ?` + identifier + `)*)`), columnNames},
	"class":     {text.Pattern(`^(?:Could not initialize class |class )?((?:[\w$]+[./])+[\w$]+|[A-Z][\w$]*)`), className},
	"key":       {text.Pattern(`^((?:[a-z][\w-]*\.)+[\w-]+)`), safe.Key},
	"type":      {text.Pattern(`^(` + typeWord + `)(?:Type)?(?:\W|$)`), typeName},
	"word":      {text.Pattern(`^([A-Za-z]\w*)`), safe.Word}, // one of a library's constants, as an operation
	"name":      {text.Pattern(`^([\w.-]*\w)`), safe.Name},   // of a table, a database or a host
	"n":         {text.Pattern(`^(\d{1,12})\b`), number},
	"version":   {text.Pattern(`^(\d+(?:\.\d+)*)`), safe.Version},
	"instant":   {text.Pattern(`^(?:==>)?(20\d{12,21})`), safe.Instant},
	"partition": {text.Pattern(`^([^\s,]*[^\s,.])`), safe.Partition},
	"group":     {text.Pattern(`^([\w-]{8,})`), safe.FileID},
	"file":      {text.Pattern(`^(?:\S*/)?([\w.-]*\w)`), tableFile},
	"shape":     {text.Pattern(`^([^"\n]{1,40})`), safe.Shape}, // of a row's value, which is never shown
	"location":  {text.Pattern(`^((?:\w+:)?/[^\s,;'"]*[^\s,;'".])`), safe.Location},
}

// word is text of which the form alone shows that it is no name and no value, as a type is.
type word string

func (word) SafeValue() {}

func ownWord(s string) safe.Text { return safe.Of(word(s)) }

func typeName(name string) safe.Text { return ownWord(strings.ToLower(name)) }

// number leaves out what masking has made of a longer one.
func number(digits string) safe.Text {
	if len(digits) > 2 && strings.Trim(digits, "9") == "" {
		return ""
	}
	return ownWord(digits)
}

func className(name string) safe.Text { return safe.Class(strings.ReplaceAll(name, "/", ".")) }

// columnNames writes a list for the inside of one pair of backquotes.
func columnNames(list string) safe.Text {
	return safe.Join(safe.Each(splitList(list), safe.Column), "`, `")
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

// tableFile takes only a name that Hudi gives to a data file or an instant.
func tableFile(name string) safe.Text {
	stamp, _, _ := strings.Cut(strings.ReplaceAll(name, "_", "."), ".")
	if _, dated := hudi.WallClock(stamp); dated || facts.IsDataFileName(name) {
		return safe.Path(name)
	}
	return ""
}

// slot is something that a failure is about, as it came and as it is declared.
type slot struct {
	raw  string
	text safe.Text
}

// take reads a slot from the start of a part of a message.
func take(name, part string) slot {
	kind := slotKinds[strings.TrimRight(name, "0123456789")]
	const longest = 1000
	part = strings.TrimLeft(part[:min(len(part), longest)], " \t\"'`[{(")
	m := kind.form().FindStringSubmatch(strings.ReplaceAll(part, "`.`", "."))
	if m == nil {
		return slot{}
	}
	return slot{m[1], kind.declare(m[1])}
}

// ownWords returns a template with blanks in the place of each name in it, which may hold braces or brackets of its own.
func ownWords(template safe.Text) string {
	return template.Resolve(func(_ safe.Kind, part string) string { return strings.Repeat(" ", len(safe.Undeclared(part))) })
}

// cutSlot splits a template at its first slot.
func cutSlot(template safe.Text) (before safe.Text, name string, after safe.Text) {
	words := ownWords(template)
	for at := range len(words) {
		if words[at] != '{' {
			continue
		}
		inside, _, closed := strings.Cut(words[at+1:], "}")
		if _, known := slotKinds[strings.TrimRight(inside, "0123456789")]; closed && known {
			return template[:at], inside, template[at+len(inside)+2:]
		}
	}
	return template, "", ""
}

// Fill writes a template with the text that value gives each slot, which is empty for one that is not filled.
func Fill(template safe.Text, value func(name string) safe.Text) (filled safe.Text) {
	for {
		words := ownWords(template)
		from, to := strings.Index(words, "[["), strings.Index(words, "]]")
		if from < 0 || to < from {
			rest, _ := fillPart(template, value)
			return filled + rest
		}
		before, _ := fillPart(template[:from], value)
		filled += before
		if part, whole := fillPart(template[from+2:to], value); whole {
			filled += part
		}
		template = template[to+2:]
	}
}

// unknownSlot stands for what a message should have named, and masking or a cut has taken from it.
const unknownSlot = "?"

func fillPart(template safe.Text, value func(string) safe.Text) (filled safe.Text, whole bool) {
	whole = true
	for template != "" {
		before, name, after := cutSlot(template)
		filled, template = filled+before, after
		if name == "" {
			break
		}
		text := value(name)
		if text == "" {
			text, whole = unknownSlot, false
		}
		filled += text
	}
	return filled, whole
}
