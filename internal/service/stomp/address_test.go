package stomp

import (
	"net"
	"slices"
	"testing"
)

var addresses = map[string][]Broker{
	"tcp://mq":                   {{Address: "mq:61613"}},
	"mq:1":                       {{Address: "mq:1"}},
	"STOMP+SSL://[::1]/":         {{Address: "[::1]:61614", TLS: true}},
	"ssl://u:p%40w@mq:2?a=b":     {{"mq:2", true, "u", "p@w"}},
	"a:1 , b:2":                  {{Address: "a:1"}, {Address: "b:2"}},
	"failover:tcp://a,tcp://b":   {{Address: "a:61613"}, {Address: "b:61613"}},
	"failover:(tcp://a,b:2)?x=y": {{Address: "a:61613"}, {Address: "b:2"}},

	"": nil, "http://mq": nil, "tcp://mq:0": nil, "tcp://mq:70000": nil, "tcp://mq/topic/hcat": nil, "tcp://a,": nil,
	// No piece of a password may be taken for a host.
	"tcp://u:12,34@mq": nil, "tcp://u:12/34@mq": nil, "tcp://u:12?34@mq": nil, "tcp://u:12#34@mq": nil,
}

func TestParseBrokers(t *testing.T) {
	for text, want := range addresses {
		if got, err := ParseBrokers(text); !slices.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
}

func FuzzParseBrokers(f *testing.F) {
	for text := range addresses {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		brokers, err := ParseBrokers(text)
		if (err == nil) == (len(brokers) == 0) {
			t.Errorf("%v, %v", brokers, err)
		}
		for _, b := range brokers {
			if host, port, err := net.SplitHostPort(b.Address); err == nil && (host == "" || port == "") {
				t.Errorf("the address is %q", b.Address)
			}
		}
	})
}
