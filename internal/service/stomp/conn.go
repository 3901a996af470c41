package stomp

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	// answerTimeout is for connecting, for the receipt of a subscription, and for each write.
	answerTimeout     = 30 * time.Second
	disconnectTimeout = 2 * time.Second
	// missedBeats is how many of the broker's heart-beats may fail to come before it counts as gone.
	missedBeats = 3
)

// conn is a connection to a broker. One goroutine uses it, beside its own that sends heart-beats.
type conn struct {
	socket net.Conn
	in     *bufio.Reader
	// A read ends with ctx, at answerBy unless that is zero, and after silence unless that is zero.
	ctx      context.Context
	answerBy time.Time
	silence  time.Duration

	passcode string
	writing  sync.Mutex
	release  func() bool
	closed   chan struct{}
	beating  sync.WaitGroup
}

func (s *Subscription) dial(ctx context.Context, to Broker) (*conn, error) {
	plain := &net.Dialer{Timeout: answerTimeout}
	dial := plain.DialContext
	if to.TLS {
		dial = (&tls.Dialer{NetDialer: plain, Config: &tls.Config{RootCAs: s.roots, MinVersion: tls.VersionTLS12}}).DialContext
	}
	socket, err := dial(ctx, "tcp", to.Address)
	if err != nil {
		return nil, err
	}
	c := &conn{
		socket: socket, ctx: ctx, answerBy: time.Now().Add(answerTimeout), passcode: cmp.Or(s.Passcode, to.Passcode), closed: make(chan struct{}),
	}
	c.in = bufio.NewReaderSize(c, 64<<10)
	c.release = context.AfterFunc(ctx, func() { _ = socket.SetReadDeadline(time.Now()) })
	host, _, _ := net.SplitHostPort(to.Address)
	if err := c.connect(host, cmp.Or(s.Login, to.Login), s.ClientID, cmp.Or(s.heartBeat, defaultHeartBeat)); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *conn) connect(host, login, clientID string, beat time.Duration) error {
	if strings.ContainsAny(login+c.passcode+clientID, "\r\n\x00") {
		return errors.New("STOMP cannot send a user, password or client id that has a line break")
	}
	err := c.write(appendFrame(nil, "CONNECT", "accept-version", "1.2", "host", host, "login", login, "passcode", c.passcode,
		"client-id", clientID, "heart-beat", fmt.Sprintf("%[1]d,%[1]d", beat.Milliseconds())))
	if err != nil {
		return err
	}
	f, err := c.read()
	switch {
	case errors.Is(err, errGarbled), errors.Is(err, errHungUp):
		return errors.New("it does not answer in STOMP: name the port of the broker's stomp connector, with ssl:// if that has TLS")
	case err != nil:
		return err
	case f.command != "CONNECTED" || f.header["version"] != "1.2":
		return errors.New("it does not speak STOMP 1.2")
	}
	sends, wants, _ := strings.Cut(f.header["heart-beat"], ",")
	c.silence = missedBeats * agreed(beat, sends)
	if interval := agreed(beat, wants); interval > 0 {
		c.beating.Go(func() { c.beat(interval / 2) }) // ActiveMQ allows no slack
	}
	return nil
}

// agreed returns the time between heart-beats in one direction, or 0 for none.
func agreed(ours time.Duration, theirs string) time.Duration {
	millis, err := strconv.ParseUint(strings.TrimSpace(theirs), 10, 31)
	if err != nil || millis == 0 {
		return 0
	}
	return max(ours, time.Duration(millis)*time.Millisecond)
}

func (c *conn) beat(interval time.Duration) {
	for tick := time.Tick(interval); ; {
		select {
		case <-c.closed:
			return
		case <-tick:
			if c.write([]byte{'\n'}) != nil {
				_ = c.socket.Close() // so that the reader fails too
				return
			}
		}
	}
}

func (c *conn) write(frames []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.socket.SetWriteDeadline(time.Now().Add(answerTimeout)) // if it fails, so does the write
	_, err := c.socket.Write(frames)
	return err
}

var (
	errHungUp = errors.New("the broker closed the connection")
	errSilent = errors.New("the broker has stopped answering")
)

// Read serves c.in.
func (c *conn) Read(p []byte) (int, error) {
	deadline := c.answerBy
	if deadline.IsZero() && c.silence > 0 {
		deadline = time.Now().Add(c.silence)
	}
	_ = c.socket.SetReadDeadline(deadline) // if it fails, so does the read
	if err := c.ctx.Err(); err != nil {    // only now, or the line above could undo the interruption
		return 0, err
	}
	n, err := c.socket.Read(p)
	switch {
	case errors.Is(err, io.EOF):
		err = errHungUp
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = errSilent
	}
	return n, err
}

// read turns an ERROR frame into an error.
func (c *conn) read() (frame, error) {
	f, err := readFrame(c.in)
	if err != nil || f.command != "ERROR" {
		return f, err
	}
	// A broker may quote the frame that it refuses.
	text := cmp.Or(f.header["message"], string(f.body))
	if c.passcode != "" {
		text = strings.NewReplacer(escaper.Replace(c.passcode), "<masked>", connectEscaper.Replace(c.passcode), "<masked>",
			c.passcode, "<masked>").Replace(text)
	}
	if end := strings.IndexFunc(text, unicode.IsControl); end >= 0 {
		text = text[:end]
	}
	return f, fmt.Errorf("the broker says: %.300s", text)
}

// disconnect waits a moment for the broker to confirm that it has every acknowledgement. There is no UNSUBSCRIBE, which
// could delete the backlog.
func (c *conn) disconnect() {
	c.ctx, c.answerBy = context.WithoutCancel(c.ctx), time.Now().Add(disconnectTimeout)
	err := c.write(appendFrame(nil, "DISCONNECT", "receipt", "parted"))
	for f := (frame{}); err == nil && f.header["receipt-id"] != "parted"; {
		f, err = c.read()
	}
}

func (c *conn) close() {
	c.release()
	close(c.closed)
	_ = c.socket.Close()
	c.beating.Wait()
}
