// Package stomp follows a durable subscription on ActiveMQ, over STOMP 1.2.
//
// It is hand-written because github.com/go-stomp/stomp/v3 (v3.1.5) fails three faults that the tests here inject,
// although it passes the test of kills against a real broker:
//   - It has no limit on a frame. It kept a body of 100MB whole, and allocated 302MB for it.
//   - It sends no heart-beats while its receiver is busy and messages wait: none in a second with 100 waiting, against
//     97 with one. A broker drops such a client, so a slow history would cost the connection.
//   - A NUL in a text message, which ActiveMQ sends with no content-length, ends its connection.
//
// A frame, as https://stomp.github.io/stomp-specification-1.2.html defines it:
//
//	COMMAND EOL
//	name:value EOL     any number; of a repeated name the first counts; \r, \n, \c (a colon) and \\ are escapes
//	EOL
//	body NUL           content-length bytes if that header is there, and otherwise up to the first NUL
//
// EOL is LF or CR LF. An EOL between frames is a heart-beat.
package stomp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Input beyond these limits is skipped, not refused: the broker would send the same frame again after each reconnect.
const (
	maxBody    = 8 << 20
	maxLine    = 8 << 10
	maxHeaders = 128
)

type frame struct {
	command  string
	header   map[string]string
	body     []byte
	tooLarge bool // the body was skipped
}

// errGarbled is for bytes up to a NUL that are no frame. The next frame can still be read. ActiveMQ sends text with no
// content-length, so this is what remains of a message that has a NUL in it.
var errGarbled = errors.New("what it sends is not STOMP")

var (
	serverCommands = []string{"CONNECTED", "MESSAGE", "RECEIPT", "ERROR"}
	escaper        = strings.NewReplacer("\r", `\r`, "\n", `\n`, ":", `\c`, `\`, `\\`)
	unescaper      = strings.NewReplacer(`\r`, "\r", `\n`, "\n", `\c`, ":", `\\`, `\`)
	// The specification escapes nothing in CONNECT, but ActiveMQ undoes escapes there too.
	connectEscaper = strings.NewReplacer(`\`, `\\`)
)

// appendFrame adds a frame with no body. header is names and values in turn; an empty value is left out.
func appendFrame(to []byte, command string, header ...string) []byte {
	escape := escaper
	if command == "CONNECT" {
		escape = connectEscaper
	}
	to = append(to, command+"\n"...)
	for pair := range slices.Chunk(header, 2) {
		if pair[1] != "" {
			to = append(to, escape.Replace(pair[0])+":"+escape.Replace(pair[1])+"\n"...)
		}
	}
	return append(to, "\n\x00"...)
}

// readFrame returns the server's next frame, past any heart-beats.
func readFrame(r *bufio.Reader) (f frame, err error) {
	for f.command == "" {
		if f.command, err = readLine(r); err != nil {
			return frame{}, err
		}
	}
	if !slices.Contains(serverCommands, f.command) {
		return frame{}, skipGarbled(r)
	}
	if f.header, err = readHeader(r); err != nil {
		return frame{}, err
	}
	if length, unusable := strconv.ParseUint(f.header["content-length"], 10, 31); unusable == nil {
		f.body, f.tooLarge, err = readCounted(r, int64(length))
	} else {
		f.body, f.tooLarge, err = readToNUL(r, maxBody)
	}
	return f, err
}

func skipGarbled(r *bufio.Reader) error {
	if _, _, err := readToNUL(r, 0); err != nil {
		return errors.Join(errGarbled, err)
	}
	return errGarbled
}

// readLine returns the start of a line that is too long.
func readLine(r *bufio.Reader) (string, error) {
	var line []byte
	for {
		switch b, err := r.ReadByte(); {
		case err != nil:
			return "", err
		case b == 0:
			return "", errGarbled
		case b == '\n':
			return string(bytes.TrimSuffix(line, []byte{'\r'})), nil
		case len(line) < maxLine:
			line = append(line, b)
		}
	}
}

func readHeader(r *bufio.Reader) (map[string]string, error) {
	header := map[string]string{}
	for {
		line, err := readLine(r)
		if err != nil || line == "" {
			return header, err
		}
		name, value, _ := strings.Cut(line, ":")
		name = unescaper.Replace(name)
		if _, repeated := header[name]; !repeated && (len(header) < maxHeaders || name == "ack" || name == "content-length") {
			header[name] = unescaper.Replace(value)
		}
	}
}

func readCounted(r *bufio.Reader, length int64) (body []byte, tooLarge bool, err error) {
	var kept bytes.Buffer
	var into io.Writer = &kept
	tooLarge = length > maxBody
	if tooLarge {
		into = io.Discard
	}
	if _, err = io.CopyN(into, r, length); err == nil {
		_, _, err = readToNUL(r, 0)
	}
	return kept.Bytes(), tooLarge, err
}

func readToNUL(r *bufio.Reader, limit int) (body []byte, tooLarge bool, err error) {
	for {
		part, err := r.ReadSlice(0)
		if err == nil {
			part = part[:len(part)-1]
		}
		tooLarge = tooLarge || len(body)+len(part) > limit
		if tooLarge {
			body = nil
		} else {
			body = append(body, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return body, tooLarge, err
		}
	}
}

// frameWaiting reports whether the start of another frame has been received.
func frameWaiting(r *bufio.Reader) bool {
	buffered, _ := r.Peek(r.Buffered())
	return len(bytes.TrimLeft(buffered, "\r\n")) > 0
}
