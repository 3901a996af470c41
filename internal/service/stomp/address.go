package stomp

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Broker is one place to connect to.
type Broker struct {
	Address string // host:port
	TLS     bool
	// Login and Passcode are those of its URL. The subscription's own override them.
	Login, Passcode string
}

var (
	failover = regexp.MustCompile(`^(?i:failover):(?://)?(?:\((.*)\)(?:\?.*)?|([^(].*))$`)
	// schemes says of each whether it has TLS.
	schemes = map[string]bool{
		"tcp": false, "stomp": false, "stomp+nio": false,
		"ssl": true, "tls": true, "stomps": true, "stomp+ssl": true, "stomp+tls": true, "stomp+nio+ssl": true,
	}
	errAddress = errors.New("it is not tcp://HOST[:PORT], ssl://HOST[:PORT] or a comma list of them; write special " +
		"characters of a password as %XX")
)

// ParseBrokers reads a comma list of URLs, which may be inside ActiveMQ's failover:(...). Its errors never quote the text.
func ParseBrokers(text string) (brokers []Broker, err error) {
	if m := failover.FindStringSubmatch(text); m != nil {
		text = m[1] + m[2]
	}
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if !strings.Contains(item, "://") {
			if strings.Contains(text, "@") { // it may be a piece of a password
				return nil, errAddress
			}
			item = "tcp://" + item
		}
		u, err := url.Parse(item)
		if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || strings.Contains(u.RawQuery+u.Fragment, "@") {
			return nil, errAddress
		}
		secure, known := schemes[u.Scheme]
		port := cmp.Or(u.Port(), map[bool]string{false: "61613", true: "61614"}[secure])
		if n, err := strconv.ParseUint(port, 10, 16); !known || err != nil || n == 0 {
			return nil, errAddress
		}
		passcode, _ := u.User.Password()
		brokers = append(brokers, Broker{net.JoinHostPort(u.Hostname(), port), secure, u.User.Username(), passcode})
	}
	return brokers, nil
}
