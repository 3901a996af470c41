package options

import (
	"slices"
	"strings"
	"sync"

	"hudidoctor/internal/format/human"
)

// candidate is a key in the forms that a slip leaves alike.
type candidate struct {
	key     string
	letters string // in lower case, without separators
	gist    string // its words that matter, sorted
}

func wordsOf(key string) []string {
	return strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
}

// stems has the words that Hudi itself spells in two ways, and as "" those that people add and leave out.
var stems = map[string]string{
	"cleaner": "clean", "cleaning": "clean", "compaction": "compact", "cluster": "clustering", "archival": "archive",
	"limit": "size", "bytes": "size", "writer": "", "partitioning": "partition", "partitionpath": "partition",
	"retained": "retain", "retention": "retain", "keygen": "keygenerator", "db": "database",
	"datasource": "", "write": "", "enable": "", "enabled": "",
}

func newCandidate(key string) candidate {
	words := wordsOf(key)
	c := candidate{key: key, letters: strings.Join(words, "")}
	for i, word := range words {
		if stem, ok := stems[word]; ok {
			word = stem
		}
		words[i] = strings.TrimSuffix(word, "s")
	}
	slices.Sort(words)
	c.gist = strings.Join(words, "")
	return c
}

type dictionary struct {
	candidates []candidate
	words      map[string]bool
}

var keyDictionary = sync.OnceValue(func() dictionary {
	d := dictionary{words: map[string]bool{}}
	for _, key := range Hudi.Keys() {
		if key[0] != '_' && strings.Contains(key, ".") && !strings.HasSuffix(key, ".") {
			d.candidates = append(d.candidates, newCandidate(key))
			for _, word := range wordsOf(key) {
				d.words[word] = true
			}
		}
	}
	return d
})

// longestKey is longer than any of Hudi's keys and classes with a slip in it.
const longestKey = 160

// MeantKey returns the key of Hudi's, in any release, that an unknown key is a slip for, or "". It sees through letter case,
// separators, hidden characters, what stands before "hoodie.", the order of words, a plural, and up to two wrong letters.
func MeantKey(key string) string {
	if len(key) > longestKey || Hudi.Find(key) != nil {
		return ""
	}
	if IsSlipInSQL(key) {
		return slipsInSQL[strings.ToLower(key)]
	}
	if strings.HasPrefix(key, "as.of") {
		return "as.of.instant"
	}
	key, isHudis := withHudisPrefix(key)
	if !isHudis && Hudi.Find("hoodie."+key) != nil && strings.Contains(key, ".") {
		return "hoodie." + key
	}
	if head, _, _ := strings.Cut(key, "."); !isHudis && !slices.Contains(flinkHeads, head) {
		return ""
	}
	d, given := keyDictionary(), newCandidate(key)
	// If each word is Hudi's, a wrong letter has made another word of it, as "min" for "max", and that is no slip.
	hasTypo := slices.ContainsFunc(wordsOf(key), func(word string) bool { return !d.words[word] })
	best, least := "", longestKey
	for _, c := range d.candidates {
		if strings.HasPrefix(c.key, "hoodie.") != isHudis {
			continue
		}
		sameGist := c.gist == given.gist
		if longer := len(c.letters) - len(given.letters); !sameGist && (longer > 2 || longer < -2) {
			continue
		}
		distance := human.Distance(c.letters, given.letters)
		if !sameGist && distance > 0 && (!hasTypo || distance > min(2, len(given.letters)/8)) {
			continue
		}
		if Hudi.Find(c.key)[0].Has(OnlyStored) && distance > 2 {
			distance += longestKey / 2 // a writer's option is likelier
		}
		if distance < least {
			best, least = c.key, distance
		}
	}
	if best == "" && isHudis {
		return completed(key)
	}
	return best
}

// completed returns the key of Hudi's that a key lacks the last word of, or has "key" or "column" for "field" in.
func completed(key string) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(key, ".key"), ".column")
	for _, whole := range []string{stem + ".field", key + ".mode", key + ".class", key + ".type"} {
		if found := Hudi.Find(whole); found != nil && !found[0].Has(OnlyStored) {
			return whole
		}
	}
	return ""
}

// slipsInSQL has what people write in a table's properties for primaryKey and preCombineField.
var slipsInSQL = map[string]string{
	"primary_key": write + "recordkey.field", "primary-key": write + "recordkey.field", "primarykeys": write + "recordkey.field",
	"recordkey": write + "recordkey.field", "precombine": write + "precombine.field", "precombinekey": write + "precombine.field",
	"precombinefields": write + "precombine.field", "precombine_field": write + "precombine.field",
	"pre_combine_field": write + "precombine.field", "precombinefiled": write + "precombine.field",
}

// IsSlipInSQL reports whether a word is nearly one that Spark SQL reads in a table's properties.
func IsSlipInSQL(word string) bool { return slipsInSQL[strings.ToLower(word)] != "" }

// flinkHeads are the first words of the keys of Hudi's Flink connector, but for those that Flink itself has.
var flinkHeads = []string{"write", "read", "compaction", "clustering", "clean", "archive", "index", "hive_sync", "metadata", "changelog"}

// withHudisPrefix drops what stands before the last "hoodie.", and mends a first word that is nearly "hoodie".
func withHudisPrefix(key string) (mended string, isHudis bool) {
	key = strings.ToLower(key)
	if at := strings.LastIndex(key, "hoodie."); at >= 0 {
		return key[at:], true
	}
	words := wordsOf(key)
	if len(words) > 1 && (words[0] == "hudi" || human.Distance(words[0], "hoodie") <= 2 && words[0][0] == 'h') {
		return "hoodie." + strings.Join(words[1:], "."), true
	}
	return key, false
}

// MeantClass returns the classes of Hudi's, in any release, that a name may be a slip for: those of the same name in
// another package, or else the nearest. A class in a package of the user's own is no slip.
func MeantClass(name string) (meant []string) {
	dot := strings.LastIndexByte(name, '.')
	const home = "org.apache.hudi."
	isHudis := dot < 0 || human.Distance(name[:min(len(name), len(home))], home) <= 2 || strings.HasPrefix(name, "com.uber.hoodie.")
	if len(name) > longestKey || !isHudis {
		return nil
	}
	least := 2
	for c := range rows(classRows) {
		distance := human.Distance(strings.ToLower(c[0][strings.LastIndexByte(c[0], '.')+1:]), strings.ToLower(name[dot+1:]))
		if distance < least {
			meant, least = nil, distance
		}
		if distance == least && c[0] != name {
			meant = append(meant, c[0])
		}
	}
	return meant
}
