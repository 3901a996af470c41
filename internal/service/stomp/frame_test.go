package stomp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

// readAll describes each frame of a stream.
func readAll(stream io.Reader) (frames []string) {
	for r := bufio.NewReaderSize(stream, 16); ; {
		switch f, err := readFrame(r); {
		case errors.Is(err, errGarbled):
			frames = append(frames, "garbled")
		case err != nil:
			return frames
		case f.tooLarge:
			frames = append(frames, fmt.Sprintf("%s %q too large", f.command, f.header))
		default:
			frames = append(frames, fmt.Sprintf("%s %q %q", f.command, f.header, f.body))
		}
	}
}

var streams = map[string]struct {
	stream string
	want   []string
}{
	"heart-beats between frames":  {"\n\r\nRECEIPT\n\n\x00\n\nMESSAGE\n\nhi\n\x00\n", []string{`RECEIPT map[] ""`, `MESSAGE map[] "hi\n"`}},
	"CR LF":                       {"MESSAGE\r\na:b\r\n\r\nhi\x00", []string{`MESSAGE map["a":"b"] "hi"`}},
	"escapes":                     {"MESSAGE\n" + `a\cb:\\n\n\r\c:\t` + "\n\n\x00", []string{`MESSAGE map["a:b":"\\n\n\r::\\t"] ""`}},
	"the first of a name counts":  {"MESSAGE\na: 1 \na:2\n\n\x00", []string{`MESSAGE map["a":" 1 "] ""`}},
	"a counted body may hold NUL": {"MESSAGE\ncontent-length:3\n\na\x00b\x00", []string{`MESSAGE map["content-length":"3"] "a\x00b"`}},
	"a length that is no number":  {"MESSAGE\ncontent-length:-1\n\nab\x00", []string{`MESSAGE map["content-length":"-1"] "ab"`}},
	"a length past the stream":    {"MESSAGE\ncontent-length:2000000000\n\nab\x00", nil},
	"cut off in the header":       {"MESSAGE\na:b", nil},
	"cut off in the body":         {"MESSAGE\n\nhalf", nil},
	"a NUL in text with no length": {"MESSAGE\n\na\x00b\x00c\nd\x00\nRECEIPT\n\n\x00",
		[]string{`MESSAGE map[] "a"`, "garbled", "garbled", `RECEIPT map[] ""`}},
	"another protocol": {"HTTP/1.1 400 Bad Request\r\n\r\n", []string{"garbled"}},
}

func TestReadFrame(t *testing.T) {
	for name, c := range streams {
		if diff := cmp.Diff(c.want, readAll(iotest.OneByteReader(strings.NewReader(c.stream)))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestInputBeyondALimitIsSkipped(t *testing.T) {
	var header strings.Builder
	for i := range 2 * maxHeaders {
		fmt.Fprintf(&header, "h%d:%s\n", i, strings.Repeat("v", 2*maxLine))
	}
	most := strings.Repeat("x", maxBody)
	for name, c := range map[string]struct {
		header, body string
		tooLarge     bool
	}{
		"headers":           {header.String(), "hi", false},
		"the largest body":  {"", most, false},
		"a body":            {"", most + "x", true},
		"the largest count": {fmt.Sprintf("content-length:%d\n", maxBody), most, false},
		"a counted body":    {fmt.Sprintf("content-length:%d\n", maxBody+1), most + "\x00", true},
	} {
		r := bufio.NewReader(strings.NewReader("MESSAGE\n" + c.header + "ack:7\n\n" + c.body + "\x00RECEIPT\n\n\x00"))
		f, err := readFrame(r)
		if c.tooLarge {
			c.body = ""
		}
		if err != nil || f.header["ack"] != "7" || f.tooLarge != c.tooLarge || string(f.body) != c.body ||
			len(f.header) > maxHeaders+1 || len(f.header["h0"]) > maxLine {
			t.Errorf("%s: %v, ack %q, %d headers, %d bytes, too large: %t", name, err, f.header["ack"], len(f.header), len(f.body), f.tooLarge)
		}
		if next, err := readFrame(r); err != nil || next.command != "RECEIPT" {
			t.Errorf("%s: the next frame is %q, %v", name, next.command, err)
		}
	}
}

func FuzzReadFrame(f *testing.F) {
	for _, c := range streams {
		f.Add([]byte(c.stream))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		whole, bytewise := readAll(bytes.NewReader(stream)), readAll(iotest.OneByteReader(bytes.NewReader(stream)))
		if diff := cmp.Diff(whole, bytewise); diff != "" {
			t.Errorf("it depends on how the bytes arrive:\n%s", diff)
		}
		if value := string(stream); value != "" && len(value) < maxLine/4 && !strings.Contains(value, "\x00") {
			got, err := readFrame(bufio.NewReader(bytes.NewReader(appendFrame(nil, "MESSAGE", value, value))))
			if err != nil || len(got.header) != 1 || got.header[value] != value {
				t.Errorf("the header %q comes back as %q, %v", value, got.header, err)
			}
		}
	})
}
