package listing

import (
	"net/url"
	"strings"

	"hudidoctor/internal/format/text"
	"hudidoctor/internal/privacy/safe"
)

// An S3 Inventory report in CSV has no header, and its keys are encoded as in a query string. The fields after the
// key are optional, but keep their order:
//
//	"lake","t/day%3D1/a+b.parquet","435136","2024-01-15T10:30:00.000Z",...                    current versions
//	"lake","t/day%3D1/a+b.parquet","VERSION","true","false","435136","2024-01-15T10:30:00.000Z",...   all versions
//
// In the second, "true" says that it is the latest version, and "false" that it is not a delete marker.

var (
	errInventorySize = safe.NewError("the S3 Inventory has no sizes: add the Size and Last modified fields to its configuration")
	errKey           = safe.NewError("the key is not URL-encoded, as those of an S3 Inventory are")

	bucketName = text.Pattern(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)
	encodedKey = text.Pattern(`^[\w./*~%+-]+$`)
)

func isTruth(cell string) bool {
	return strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")
}

func isSize(cell string) bool { _, err := parseSize(cell); return err == nil }

func isTime(cell string) bool { _, err := new(clock).parse(cell); return err == nil }

// readInventoryRow reports whether the cells are a bucket and a key, and sets the columns if they are.
func (t *table) readInventoryRow(cells []string) (bool, error) {
	if !bucketName().MatchString(cells[0]) || isSize(cells[0]) || isSize(cells[1]) || isTime(cells[1]) {
		return false, nil
	}
	versioned := len(cells) >= 5 && isTruth(cells[3]) && isTruth(cells[4])
	sized := len(cells) >= 3 && isSize(cells[2])
	if !strings.Contains(cells[1], "/") && !versioned && !sized {
		return false, nil
	}
	t.bucket, t.path, t.size, t.time, t.kind, t.latest, t.deleted, t.inventory = 0, 1, 2, 3, -1, -1, -1, true
	if versioned {
		t.latest, t.deleted, t.size, t.time = 3, 4, 5, 6
	} else if !sized {
		return true, errInventorySize
	}
	if t.time < len(cells) && !isTime(cells[t.time]) {
		t.time = -1
	}
	return true, nil
}

// objectPath returns where a key of a bucket is. A query's result has a header, and its keys may have been decoded.
func (t *table) objectPath(bucket, key string) (string, error) {
	if t.inventory || encodedKey().MatchString(key) {
		decoded, err := url.QueryUnescape(key)
		if err == nil {
			key = decoded
		} else if t.inventory {
			return "", errKey
		}
	}
	return "/" + bucket + "/" + key, nil
}
