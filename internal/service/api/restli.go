package api

import (
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A Rest.li client sends a record as the key of a resource, in one of two spellings:
//
//	1.0  /jobExecutions/idType=TABLE&id.org~2Eapache~2Egobblin~2Erest~2ETable.name=t&limit=10
//	     /jobExecutions?ids[0].idType=JOB_ID&ids[0].id.string=a&ids[1].idType=...
//	2.0  /jobExecutions/(id:(org.apache.gobblin.rest.Table:(name:t)),idType:TABLE,limit:10)
//	     /jobExecutions?ids=List((id:(string:a),idType:JOB_ID),(...))
//
// A member of a union is named by its type. Names and values are percent-encoded, and in 2.0 two single quotes are the
// empty string. The classes that define this are QueryParamsDataMap and URIElementParser in com.linkedin.restli.
// Only this one key is parsed, and Rest.li's own library is Java, so the parser is written here.

const protocolHeader = "X-RestLi-Protocol-Version"

// key is a record, flattened. The names of its fields are in lower case, with dots between the levels, and without
// Gobblin's package: "id.table.name".
type key struct {
	text   string // its key in the response to a batch
	fields map[string]string
}

var (
	batchField     = regexp.MustCompile(`^ids(?i:\[|%5B)(\d+)(?i:\]|%5D)\.(.*)$`)
	gobblinPackage = strings.NewReplacer("org.apache.gobblin.rest.", "", "gobblin.rest.", "")

	errKey = problemf(http.StatusBadRequest, "the query is not a Rest.li key, such as /jobExecutions/idType=JOB_NAME&id.string=NAME&limit=10")
)

// parseKeys reads the key in the path, or else the keys of a batch in the query. Both are still encoded. For those who
// type it, the fields of one key of 1.0 may be in the query too.
func parseKeys(path, query string) (keys []key, batch bool, err error) {
	var own []string
	if path != "" {
		own = []string{path}
	}
	members := map[string]string{}
	for pair := range strings.SplitSeq(query, "&") {
		name, _, _ := strings.Cut(pair, "=")
		if list, ok := strings.CutPrefix(pair, "ids=List("); ok && path == "" {
			keys, err = parseList(list)
			return keys, true, err
		} else if m := batchField.FindStringSubmatch(pair); m != nil && path == "" {
			name, value, _ := strings.Cut(m[2], "=") // an empty value comes without the sign
			members[m[1]] = strings.TrimPrefix(members[m[1]]+"&"+name+"="+value, "&")
		} else if pair != "" && name != "format" && name != "fields" && !strings.HasPrefix(path, "(") { // fields is Rest.li's projection
			own = append(own, pair)
		}
	}
	texts := slices.Compact(slices.Sorted(maps.Values(members)))
	batch = len(members) > 0
	if !batch && own != nil {
		texts = []string{strings.Join(own, "&")}
	}
	for _, text := range texts {
		k, rest, ok := key{text, map[string]string{}}, "", true
		if strings.HasPrefix(text, "(") {
			rest, ok = k.readValue("", text)
		} else {
			for pair := range strings.SplitSeq(strings.Trim(text, "&"), "&") {
				name, value, found := strings.Cut(pair, "=")
				ok = ok && found && k.set(name, value, url.QueryUnescape)
			}
		}
		if !ok || rest != "" {
			return nil, false, errKey
		}
		keys = append(keys, k)
	}
	return keys, batch, nil
}

// parseList reads the records of a list of 2.0, and its closing bracket.
func parseList(text string) (keys []key, err error) {
	for strings.HasPrefix(text, "(") {
		k := key{fields: map[string]string{}}
		rest, ok := k.readValue("", text)
		k.text = text[:len(text)-len(rest)]
		keys = append(keys, k)
		if ok && rest == ")" {
			return keys, nil
		}
		if text, ok = strings.CutPrefix(rest, ","); !ok {
			break
		}
	}
	return nil, errKey
}

// readValue reads a record or a text of 2.0, and returns what follows it, or nothing if it is not well formed.
func (k key) readValue(name, text string) (rest string, ok bool) {
	const deepest = 200 // in bytes of the name
	if text, ok = strings.CutPrefix(text, "("); !ok {
		end := strings.IndexAny(text, "(),")
		if end < 0 {
			return "", false
		}
		value := text[:end]
		if value == "''" {
			value = ""
		}
		if !k.set(name, value, url.PathUnescape) {
			return "", false
		}
		return text[end:], true
	}
	for first := true; !strings.HasPrefix(text, ")"); first = false {
		if !first {
			if text, ok = strings.CutPrefix(text, ","); !ok {
				return "", false
			}
		}
		field, value, found := strings.Cut(text, ":")
		if !found || field == "" || len(name) > deepest {
			return "", false
		}
		if text, ok = k.readValue(strings.TrimPrefix(name+"."+field, "."), value); !ok {
			return "", false
		}
	}
	return text[1:], true
}

func (k key) set(name, value string, unescape func(string) (string, error)) bool {
	name, nameErr := unescape(name)
	value, valueErr := unescape(value)
	name = gobblinPackage.Replace(strings.ReplaceAll(strings.ToLower(name), "~2e", "."))
	if !strings.HasPrefix(name, "$params") {
		k.fields[name] = value
	}
	return nameErr == nil && valueErr == nil
}
