package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

var physicalTypes = map[format.Type]string{
	format.Boolean: "boolean", format.Int32: "int", format.Int64: "long", format.Int96: "timestamp",
	format.Float: "float", format.Double: "double", format.ByteArray: "binary", format.FixedLenByteArray: "binary",
}

// Type names the column's type as Avro does.
func (c *Column) Type() string {
	if c.leaf.Converted.Valid {
		switch deprecated.ConvertedType(c.leaf.Converted.V) {
		case deprecated.UTF8, deprecated.Enum:
			return "string"
		case deprecated.Decimal:
			return "decimal"
		case deprecated.Date:
			return "date"
		case deprecated.TimestampMillis, deprecated.TimestampMicros:
			return "timestamp"
		default:
		}
	}
	if name, ok := physicalTypes[c.leaf.Type]; ok {
		return name
	}
	return "unknown"
}

// width returns how many bytes each value has: 0 if that varies, and less for a type that cannot be read.
func (c *Column) width() int {
	switch c.leaf.Type {
	case format.ByteArray:
		return 0
	case format.Boolean: // as booleanValues gives them
		return 1
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		if c.leaf.Length > 0 {
			return int(c.leaf.Length)
		}
	default:
	}
	return -1
}

// appendText spells a value of the named type. Different values give different text. Strings, integers and dates are
// spelled as in Hudi's keys, and a decimal without its point.
func (c *Column) appendText(dst, value []byte, typeName string) []byte {
	le := binary.LittleEndian
	switch c.leaf.Type {
	case format.Boolean:
		return strconv.AppendBool(dst, value[0] != 0)
	case format.Int32:
		n := int64(int32(le.Uint32(value)))
		if typeName == "date" {
			return time.Unix(n*24*60*60, 0).UTC().AppendFormat(dst, time.DateOnly)
		}
		return strconv.AppendInt(dst, n, 10)
	case format.Int64:
		return strconv.AppendInt(dst, int64(le.Uint64(value)), 10)
	case format.Int96: // nanoseconds of the day, then the Julian day
		const unixDay = 2440588
		day := time.Unix((int64(le.Uint32(value[8:]))-unixDay)*24*60*60, int64(le.Uint64(value)))
		return day.UTC().AppendFormat(dst, "2006-01-02 15:04:05.999999999")
	case format.Float:
		return strconv.AppendFloat(dst, float64(math.Float32frombits(le.Uint32(value))), 'g', -1, 32)
	case format.Double:
		return strconv.AppendFloat(dst, math.Float64frombits(le.Uint64(value)), 'g', -1, 64)
	default:
	}
	switch {
	case typeName == "decimal" && len(value) > 0 && len(value) <= 32: // big-endian two's complement
		n := new(big.Int).SetBytes(value)
		if value[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
		}
		return n.Append(dst, 10)
	case c.leaf.Type == format.FixedLenByteArray:
		return hex.AppendEncode(dst, value)
	}
	return append(dst, value...)
}
