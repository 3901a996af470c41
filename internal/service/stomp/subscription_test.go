package stomp

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// These tests script a broker that misbehaves. integration/ has the real one.

const (
	patience  = time.Minute
	connected = "CONNECTED\nversion:1.2\n\n\x00"
	receipt   = "RECEIPT\nreceipt-id:subscribed\n\n\x00"
)

// harness is a subscription, the socket that it dials, and the calls to its receiver.
type harness struct {
	*testing.T
	listener net.Listener
	calls    chan string
	results  chan error // for each Receive
	stop     context.CancelFunc
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.(*net.TCPListener).SetDeadline(time.Now().Add(patience))
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func follow(t *testing.T, listener net.Listener, s Subscription) *harness {
	t.Helper()
	if s.Brokers == nil {
		s.Brokers = []Broker{{Address: listener.Addr().String()}}
	}
	ctx, stop := context.WithCancel(t.Context())
	c, done := &harness{t, listener, make(chan string, 1000), make(chan error, 10), stop}, make(chan struct{})
	go func() {
		defer close(done)
		s.Follow(ctx, c)
	}()
	t.Cleanup(func() { <-done })
	return c
}

func (c *harness) Connected(string)           { c.calls <- "connected" }
func (c *harness) Failed(_ string, err error) { c.calls <- "failed: " + err.Error() }

func (c *harness) Receive(ctx context.Context, batch []Message) error {
	for _, m := range batch {
		c.calls <- "message " + string(m.Body)
	}
	select {
	case err := <-c.results:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *harness) expect(starts ...string) (last string) {
	c.Helper()
	for _, want := range starts {
		select {
		case last = <-c.calls:
		case <-time.After(patience):
			last = "nothing"
		}
		if !strings.HasPrefix(last, want) {
			c.Fatalf("the receiver is told %q, want %q", last, want)
		}
	}
	return last
}

// peer is the broker's end of a connection.
type peer struct {
	*testing.T
	net.Conn
	in *bufio.Reader
}

func (c *harness) accept() peer {
	c.Helper()
	socket, err := c.listener.Accept()
	if err != nil {
		c.Fatal(err)
	}
	_ = socket.SetDeadline(time.Now().Add(patience))
	c.Cleanup(func() { _ = socket.Close() })
	return peer{c.T, socket, bufio.NewReader(socket)}
}

// answer expects a frame that starts in a certain way.
func (p peer) answer(start, reply string) {
	p.Helper()
	got, err := p.in.ReadString(0)
	got = strings.TrimLeft(got, "\n")
	if err != nil || !strings.HasPrefix(got, start) {
		p.Fatalf("the client sends %q, %v; want %q", got, err, start)
	}
	_, _ = io.WriteString(p, reply)
}

func (c *harness) subscribe(greeting, reply string) peer {
	c.Helper()
	p := c.accept()
	p.answer("CONNECT\n", greeting)
	p.answer("SUBSCRIBE\n", reply)
	return p
}

func TestAcknowledgesOnlyWhatWasTaken(t *testing.T) {
	const message = "MESSAGE\nack:ID\\c1\nmessage-id:other\n\none\x00\n"
	c := follow(t, listen(t), Subscription{Login: "u", Passcode: `p:\`, ClientID: "id", Name: "a:b", Destination: "/topic/hcat.>"})
	p := c.accept()
	p.answer("CONNECT\naccept-version:1.2\nhost:127.0.0.1\nlogin:u\npasscode:p:\\\\\nclient-id:id\nheart-beat:10000,10000\n\n\x00", connected)
	p.answer("SUBSCRIBE\nid:1\ndestination:/topic/hcat.>\nack:client-individual\n"+
		"activemq.subscriptionName:a\\cb\nreceipt:subscribed\n\n\x00", message+receipt)
	c.results <- errors.New("the disk is full")
	c.expect("connected", "message one", "failed: the disk is full")
	if rest, _ := io.ReadAll(p.in); strings.TrimSpace(string(rest)) != "" {
		t.Errorf("after a refusal the client sends %q", rest)
	}

	c.results <- nil
	p = c.subscribe(connected, receipt+message)
	c.expect("connected", "message one")
	p.answer("ACK\nid:ID\\c1\n\n\x00", "")
	c.stop()
	p.answer("DISCONNECT\nreceipt:parted\n", "RECEIPT\nreceipt-id:parted\n\n\x00")
}

func TestGarbageDoesNotBlockTheRest(t *testing.T) {
	c := follow(t, listen(t), Subscription{})
	c.results <- nil
	c.results <- nil
	p := c.subscribe(connected, receipt+"MESSAGE\nack:1\n\nbefore\x00after\x00\nMESSAGE\nack:2\n\nnext\x00\n")
	c.expect("connected", "message before", "message next")
	p.answer("ACK\nid:1\n", "")
	p.answer("ACK\nid:2\n", "")
	_ = p.Close()
	c.expect("failed: the broker closed the connection")
}

func TestHeartBeats(t *testing.T) {
	c := follow(t, listen(t), Subscription{heartBeat: 10 * time.Millisecond})
	p := c.subscribe("CONNECTED\nversion:1.2\nheart-beat:20,20\n\n\x00", "MESSAGE\nack:1\n\nslow\x00")
	c.expect("connected", "message slow")
	// They go on while the receiver is busy.
	beats := make([]byte, 5)
	if _, err := io.ReadFull(p.in, beats); err != nil || string(beats) != "\n\n\n\n\n" {
		t.Fatalf("the client sends %q, %v", beats, err)
	}
	c.results <- nil
	c.expect("failed: the broker has stopped answering")
	c.accept().answer("CONNECT\n", "")
}

func TestRefusals(t *testing.T) {
	for reply, want := range map[string]string{
		"ERROR\nmessage:bad passcode\\cs3\\ccret\\nat Foo.java\n\ns3:cret\x00": "the broker says: bad passcode:<masked>",
		"ERROR\n\nrefused s3\\ccret\x00":                                       "the broker says: refused <masked>",
		"CONNECTED\nversion:1.1\n\n\x00":                                       "it does not speak STOMP 1.2",
		"\x00\x00\x01R\x01ActiveMQ": "it does not answer in STOMP: name the port " +
			"of the broker's stomp connector, with ssl:// if that has TLS",
	} {
		c := follow(t, listen(t), Subscription{Passcode: "s3:cret"})
		c.accept().answer("CONNECT\n", reply)
		if got := c.expect("failed"); got != "failed: "+want {
			t.Errorf("%q gives %q", reply, got)
		}
	}
	follow(t, listen(t), Subscription{ClientID: "a\nlogin:b"}).expect("failed: STOMP cannot send")
}

func TestTriesEachBrokerAndBacksOff(t *testing.T) {
	first, second := listen(t), listen(t)
	began := time.Now()
	c := follow(t, first, Subscription{Brokers: []Broker{{Address: first.Addr().String()}, {Address: second.Addr().String(), Login: "own"}}})
	for range 2 {
		c.listener = first
		c.accept().answer("CONNECT\n", "ERROR\nmessage:standby\n\n\x00")
		c.listener = second
		p := c.accept()
		p.answer("CONNECT\naccept-version:1.2\nhost:127.0.0.1\nlogin:own\n", connected)
		p.answer("SUBSCRIBE\n", "ERROR\nmessage:not allowed\n\n\x00")
		c.expect("failed: the broker says: standby", "failed: the broker says: not allowed")
	}
	if took, least := time.Since(began), (1+2+4)*firstPause/2; took < least {
		t.Errorf("three pauses took %v, want %v at least", took, least)
	}
}

func TestTLSChecksTheCertificate(t *testing.T) {
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	roots := x509.NewCertPool()
	start := func() *harness {
		listener := tls.NewListener(listen(t), &tls.Config{Certificates: issuer.TLS.Certificates})
		return follow(t, listener, Subscription{Brokers: []Broker{{Address: listener.Addr().String(), TLS: true}}, roots: roots.Clone()})
	}
	c := start()
	if sent, _ := io.ReadAll(c.accept()); len(sent) > 0 {
		t.Errorf("a stranger is sent %q", sent)
	}
	c.expect("failed: tls: failed to verify certificate")

	roots.AddCert(issuer.Certificate())
	c = start()
	p := c.subscribe(connected, receipt)
	c.expect("connected")
	c.stop()
	p.answer("DISCONNECT\n", "RECEIPT\nreceipt-id:parted\n\n\x00")
}
