package stomp

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	defaultHeartBeat = 10 * time.Second
	firstPause       = 100 * time.Millisecond
	longestPause     = 30 * time.Second
	// maxBatch is ActiveMQ's prefetch for a durable subscription: it sends no more until some are acknowledged.
	maxBatch = 100
)

// Subscription is known to the broker by its ClientID and Name, and collects messages there while nobody follows it.
type Subscription struct {
	Brokers         []Broker // tried in turn
	Login, Passcode string
	ClientID, Name  string
	Destination     string

	heartBeat time.Duration
	roots     *x509.CertPool // nil for the system's
}

// Message is what a producer sent.
type Message struct {
	Header map[string]string
	Body   []byte
	// TooLarge says that the body was left out.
	TooLarge bool
}

// Receiver is called on Follow's goroutine. The errors that it is given hold no password.
type Receiver interface {
	// Receive takes the messages that have come so far, which are acknowledged if it returns nil. Otherwise they come
	// again after a pause. Any message may come twice, and out of order.
	Receive(ctx context.Context, batch []Message) error
	// Connected says that the broker has confirmed the subscription.
	Connected(address string)
	// Failed is called for each connection that is lost or cannot be made.
	Failed(address string, err error)
}

// Follow receives messages until ctx ends, and connects again whenever it must.
func (s *Subscription) Follow(ctx context.Context, r Receiver) {
	pause := firstPause
	for turn := 0; ; turn++ {
		broker, began := s.Brokers[turn%len(s.Brokers)], time.Now()
		f := &session{to: r, address: broker.Address}
		err := f.follow(ctx, s, broker)
		if ctx.Err() != nil {
			return
		}
		r.Failed(broker.Address, err)
		if f.progressed || f.confirmed && time.Since(began) > longestPause {
			pause = firstPause
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause/2 + rand.N(pause/2)):
		}
		pause = min(2*pause, longestPause)
	}
}

// session is one connection of a subscription.
type session struct {
	*conn
	to                    Receiver
	address               string
	confirmed, progressed bool
}

func (f *session) follow(ctx context.Context, s *Subscription, broker Broker) (err error) {
	if f.conn, err = s.dial(ctx, broker); err != nil {
		return err
	}
	defer f.close()
	err = f.write(appendFrame(nil, "SUBSCRIBE", "id", "1", "destination", s.Destination, "ack", "client-individual",
		"activemq.subscriptionName", s.Name, "receipt", "subscribed"))
	for err == nil {
		batch, broken := f.readBatch()
		err = cmp.Or(f.deliver(ctx, batch), broken, ctx.Err())
	}
	if ctx.Err() != nil {
		f.disconnect()
	}
	return err
}

// readBatch waits for a frame, and adds those that came with it. With an error it returns the messages before that.
func (f *session) readBatch() (batch []Message, err error) {
	for size, more := 0, true; more; more = len(batch) < maxBatch && size < maxBody && frameWaiting(f.in) {
		next, err := f.read()
		if errors.Is(err, errGarbled) {
			continue // if the connection broke as well, the next read says so
		} else if err != nil {
			return batch, err
		}
		// ActiveMQ may send the backlog before the receipt.
		if !f.confirmed && (next.command == "MESSAGE" || next.header["receipt-id"] == "subscribed") {
			f.confirmed, f.answerBy = true, time.Time{}
			f.to.Connected(f.address)
		}
		if next.command == "MESSAGE" {
			batch, size = append(batch, Message{next.header, next.body, next.tooLarge}), size+len(next.body)
		}
	}
	return batch, nil
}

// deliver never sends NACK, because ActiveMQ would move the message to its dead letter queue.
func (f *session) deliver(ctx context.Context, batch []Message) error {
	if len(batch) == 0 {
		return nil
	}
	if err := f.to.Receive(ctx, batch); err != nil {
		return err
	}
	f.progressed = true
	var acks []byte
	for _, m := range batch {
		if id := m.Header["ack"]; id != "" {
			acks = appendFrame(acks, "ACK", "id", id)
		}
	}
	return f.write(acks)
}
