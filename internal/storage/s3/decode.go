package s3

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"sync"
	"unicode/utf8"

	"hudidoctor/internal/storage"
	"hudidoctor/internal/storage/objectstore/keyspace"
)

const maxNesting = 200

// decodeListing decodes a reply to ListObjectsV2 (ListObjectsV2Output in the S3 API), with one string for all its keys.
//
//	<?xml …?>
//	<ListBucketResult xmlns="…">           its children come in any order, among others that are passed over
//	  <IsTruncated>true</IsTruncated>
//	  <NextContinuationToken>…</NextContinuationToken>
//	  <Contents><Key>a/b%3D1</Key><LastModified>2026-11-01T09:30:00.000Z</LastModified><Size>7</Size>…</Contents>
//	  <CommonPrefixes><Prefix>a/c/</Prefix></CommonPrefixes>
//	  <EncodingType>url</EncodingType>     if so, keys and prefixes are escaped as in a query string
//	</ListBucketResult>
//
// It knows plain elements, text and entities. For anything else (comments, CDATA, attributes below the root, a
// missing field, damage) it returns false, and the reply is left to a full XML parser.
func decodeListing(body []byte) (keyspace.Page, bool) {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	*d = decoder{rest: body, keys: d.keys[:0], objectKeys: d.objectKeys[:0], prefixKeys: d.prefixKeys[:0], objects: d.objects[:0]}
	d.root()

	var page keyspace.Page
	var escaped, complete bool
	for name := d.child("ListBucketResult"); name != nil; name = d.child("ListBucketResult") {
		switch string(name) {
		case "Contents":
			d.object()
		case "CommonPrefixes":
			d.require(string(d.child("CommonPrefixes")) == "Prefix")
			d.prefixKeys = append(d.prefixKeys, d.key([]byte("Prefix")))
			d.require(d.child("CommonPrefixes") == nil)
		case "IsTruncated":
			text := string(d.text(name))
			page.Truncated, complete = text == "true", true
			d.require(page.Truncated || text == "false")
		case "NextContinuationToken":
			page.Token = string(d.unescape(nil, d.text(name)))
		case "EncodingType":
			escaped = string(d.unescape(nil, d.text(name))) == "url"
		default:
			d.skip(name, 1)
		}
	}
	if escaped {
		d.unescapeURLs(d.objectKeys)
		d.unescapeURLs(d.prefixKeys)
	}
	d.rest = nil
	if d.failed || !complete {
		return keyspace.Page{}, false
	}
	keys := string(d.keys)
	page.Objects = append(page.Objects, d.objects...)
	for i, at := range d.objectKeys {
		page.Objects[i].Name = keys[at.from:at.to]
	}
	for _, at := range d.prefixKeys {
		page.Prefixes = append(page.Prefixes, keys[at.from:at.to])
	}
	return page, true
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// decoder reads XML from the front of rest. Once it has failed, rest is empty and every loop over it ends.
type decoder struct {
	rest   []byte
	failed bool
	empty  bool // the element just opened was written as <Name/>

	keys                   []byte
	objectKeys, prefixKeys []extent // in keys
	objects                []storage.File
}

type extent struct{ from, to int }

func (d *decoder) require(condition bool) {
	if !condition {
		d.failed, d.rest = true, nil
	}
}

// tag returns what is between the next "<" and ">". Only white space may come first.
func (d *decoder) tag() []byte {
	if len(d.rest) == 0 || d.rest[0] != '<' {
		d.rest = bytes.TrimLeft(d.rest, " \t\r\n")
	}
	end := bytes.IndexByte(d.rest, '>')
	d.require(end > 1 && d.rest[0] == '<')
	if d.failed {
		return nil
	}
	tag := d.rest[1:end]
	d.rest = d.rest[end+1:]
	return tag
}

func (d *decoder) root() {
	tag := d.tag()
	if bytes.HasPrefix(tag, []byte("?xml ")) && bytes.HasSuffix(tag, []byte("?")) {
		tag = d.tag()
	}
	attributes, ok := bytes.CutPrefix(tag, []byte("ListBucketResult"))
	d.require(ok && (len(attributes) == 0 ||
		bytes.HasPrefix(attributes, []byte(` xmlns="`)) && bytes.IndexByte(attributes[8:], '"') == len(attributes)-9 && len(attributes) > 8))
}

// child opens the next element inside parent and returns its name, or closes parent and returns nil.
func (d *decoder) child(parent string) []byte {
	if d.empty {
		d.empty = false
		return nil
	}
	tag := d.tag()
	if d.failed || tag[0] == '/' {
		d.require(!d.failed && string(tag[1:]) == parent)
		return nil
	}
	tag, d.empty = bytes.CutSuffix(tag, []byte("/"))
	for _, c := range tag {
		if letter := c | 0x20; (letter < 'a' || letter > 'z') && (c < '0' || c > '9') {
			d.require(false)
			return nil
		}
	}
	return tag
}

// text returns the raw text of the element just opened, and closes it.
func (d *decoder) text(name []byte) []byte {
	if d.empty {
		d.empty = false
		return nil
	}
	n := bytes.IndexByte(d.rest, '<')
	end := n + len(name) + 2
	d.require(n >= 0 && end < len(d.rest) && d.rest[n+1] == '/' && bytes.Equal(d.rest[n+2:end], name) && d.rest[end] == '>')
	if d.failed {
		return nil
	}
	text := d.rest[:n]
	d.rest = d.rest[end+1:]
	return text
}

// skip passes over the element just opened.
func (d *decoder) skip(name []byte, depth int) {
	if n := bytes.IndexByte(d.rest, '<'); d.empty || n < 0 || n+1 == len(d.rest) || d.rest[n+1] == '/' {
		d.require(!isWanted(name, depth))
		d.text(name)
		return
	}
	d.require(depth < maxNesting && !isWanted(name, depth))
	for inner := d.child(string(name)); inner != nil; inner = d.child(string(name)) {
		d.skip(inner, depth+1)
	}
}

// isWanted reports whether an element that is being passed over is one of a listing's own in another letter case.
func isWanted(name []byte, depth int) bool {
	if depth > 1 {
		return false
	}
	for _, wanted := range [...]string{"Contents", "CommonPrefixes", "IsTruncated", "NextContinuationToken", "EncodingType", "Key", "Size",
		"LastModified"} {
		if len(name) == len(wanted) && bytes.EqualFold(name, []byte(wanted)) {
			return true
		}
	}
	return false
}

func (d *decoder) object() {
	var file storage.File
	var key extent
	var hasKey, hasSize, hasTime bool
	for name := d.child("Contents"); name != nil; name = d.child("Contents") {
		switch string(name) {
		case "Key":
			key, hasKey = d.key(name), true
		case "Size":
			var err error
			file.Size, err = strconv.ParseInt(string(d.text(name)), 10, 64)
			hasSize = true
			d.require(err == nil)
		case "LastModified":
			d.require(file.ModTime.UnmarshalText(d.text(name)) == nil)
			file.ModTime, hasTime = file.ModTime.UTC(), true
		default:
			d.skip(name, 1)
		}
	}
	d.require(hasKey && hasSize && hasTime)
	d.objects, d.objectKeys = append(d.objects, file), append(d.objectKeys, key)
}

// key adds the text of the element just opened to d.keys.
func (d *decoder) key(name []byte) extent {
	from := len(d.keys)
	d.keys = d.unescape(d.keys, d.text(name))
	return extent{from, len(d.keys)}
}

var entities = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

// unescape appends raw XML text to out, with its entities resolved.
func (d *decoder) unescape(out, text []byte) []byte {
	d.require(bytes.IndexByte(text, '\r') < 0) // which XML turns into a line feed
	for {
		plain, rest, found := bytes.Cut(text, []byte("&"))
		out = append(out, plain...)
		if !found {
			return out
		}
		entity, rest, closed := bytes.Cut(rest, []byte(";"))
		r, known := entities[string(entity)]
		if number, ok := bytes.CutPrefix(entity, []byte("#")); ok {
			base := 10
			if number, ok = bytes.CutPrefix(number, []byte("x")); ok {
				base = 16
			}
			n, err := strconv.ParseUint(string(number), base, 21)
			r, known = rune(n), err == nil && utf8.ValidRune(rune(n))
		}
		d.require(closed && known)
		out, text = utf8.AppendRune(out, r), rest
	}
}

// unescapeURLs is url.QueryUnescape, in place.
func (d *decoder) unescapeURLs(extents []extent) {
	for i, at := range extents {
		key := d.keys[at.from:at.to]
		for plus := bytes.IndexByte(key, '+'); plus >= 0; plus = bytes.IndexByte(key, '+') {
			key[plus] = ' '
			key = key[plus+1:]
		}
		out := d.keys[at.from:at.from]
		for rest, found := d.keys[at.from:at.to], true; found; {
			var plain []byte
			plain, rest, found = bytes.Cut(rest, []byte("%"))
			out = append(out, plain...)
			if found {
				var c [1]byte
				if n, _ := hex.Decode(c[:], rest[:min(2, len(rest))]); n != 1 {
					d.require(false)
					return
				}
				out, rest = append(out, c[0]), rest[2:]
			}
		}
		extents[i].to = at.from + len(out)
	}
}
