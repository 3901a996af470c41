package metastore

import (
	"cmp"
	"errors"
	"strings"

	"hudidoctor/internal/audit/jobfile"
	"hudidoctor/internal/service/stomp"
)

const (
	keyURL      = "trigger.stomp.url"
	keyUser     = "trigger.stomp.user"
	keyPassword = "trigger.stomp.password"
	keyClientID = "trigger.stomp.client.id"
	keyTopic    = "trigger.stomp.topic"

	subscriptionName = "hudi-doctor"
	topicPrefix      = "/topic/"
)

// Broker says where the notifications are. It can be compared with ==.
type Broker struct{ url, user, password, clientID, topic string }

// ParseBroker reads the top folder's values. It returns nil if they name no broker.
func ParseBroker(root jobfile.Values) (*Broker, error) {
	if root[keyURL].Text == "" {
		return nil, nil
	}
	if _, err := stomp.ParseBrokers(root[keyURL].Text); err != nil {
		return nil, root[keyURL].Error(err)
	}
	topic := strings.TrimPrefix(strings.TrimPrefix(cmp.Or(root[keyTopic].Text, "hcat.>"), "topic://"), topicPrefix)
	if topic == "" || strings.HasPrefix(topic, "/") || strings.Contains(topic, "://") || strings.ContainsAny(topic, ", ") {
		return nil, root[keyTopic].Error(errors.New("it is one topic, which may have wildcards, such as /topic/hcat.>"))
	}
	return &Broker{
		root[keyURL].Text, root[keyUser].Text, root[keyPassword].Text, cmp.Or(root[keyClientID].Text, subscriptionName), topicPrefix + topic,
	}, nil
}

// String leaves out all that may be secret.
func (b Broker) String() string { return b.topic }

func (b Broker) subscription() *stomp.Subscription {
	brokers, _ := stomp.ParseBrokers(b.url) // ParseBroker has checked it
	return &stomp.Subscription{
		Brokers: brokers, Login: b.user, Passcode: b.password, ClientID: b.clientID, Name: subscriptionName, Destination: b.topic,
	}
}
