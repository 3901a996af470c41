// Package metastore starts jobs when the Hive metastore says that their datasets have changed.
//
// HCatalog's NotificationListener publishes each change to a broker. A Listener follows those topics, a job's Rule says
// which notifications complete what it waits for, and the history queues the run. A notification only ever selects
// among the jobs: nothing in it becomes a path, or reaches a run.
package metastore

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"hudidoctor/internal/format/text"
	"hudidoctor/internal/service/stomp"
)

// notification is one change of a table. On the wire it has the header HCAT_EVENT, and the body that the classes of
// org.apache.hive.hcatalog.messaging.json give it:
//
//	{"server":"", "servicePrincipal":"", "db":"sales", "table":"orders", "timestamp":1767225600, "eventType":"ADD_PARTITION",
//	 "partitions":[{"dt":"2026-01-01","hr":"00"}]}
//
// ADD_PARTITION and DROP_PARTITION have partitions, ALTER_PARTITION has one as keyValues, and the events of a table have
// neither. The events of a database have no table.
type notification struct {
	// identity is the same for a message that the broker delivers again, and for one that the metastore sends again.
	identity string
	dataset  string      // db.table in lower case; empty if it is about no table
	arrived  []partition // those that it shows to exist
}

// partition has its values in the order of the table's partition keys.
type partition []keyValue

type keyValue struct{ key, value string }

// healthCheck is what the listener sends to try its connection.
const healthCheck = "HCAT_JMS_HEALTH_CHECK_MESSAGE"

// parseNotification's errors quote nothing of the message.
func parseNotification(m stomp.Message) (n notification, err error) {
	var body struct {
		DB, Table, EventType string
		Timestamp            json.RawMessage
		Partitions           []partition
		KeyValues            partition
	}
	content := strings.TrimSpace(text.Decode(m.Body))
	switch {
	case m.TooLarge:
		return n, errors.New("it is larger than 8MB")
	case content == healthCheck:
		return n, nil
	case json.Unmarshal([]byte(content), &body) != nil || body.DB == "":
		return n, errors.New("it is not the JSON of HCatalog's NotificationListener")
	case body.Table == "":
		return n, nil
	}
	kind := strings.ToUpper(strings.TrimSpace(cmp.Or(m.Header["HCAT_EVENT"], body.EventType)))
	n.dataset, n.identity = strings.ToLower(body.DB+"."+body.Table), kind+"\n"+content
	if body.Timestamp == nil { // then two changes can have one body
		n.identity += m.Header["message-id"]
	}
	switch kind {
	case "":
		return notification{}, errors.New("it has no HCAT_EVENT")
	case "ADD_PARTITION":
		n.arrived = body.Partitions
	case "ALTER_PARTITION":
		n.arrived = []partition{body.KeyValues}
	}
	return n, nil
}

// UnmarshalJSON keeps the order, which a map would lose.
func (p *partition) UnmarshalJSON(data []byte) error {
	object := gjson.ParseBytes(data)
	if !object.IsObject() && object.Type != gjson.Null {
		return errors.New("a partition is an object")
	}
	for key, value := range object.ForEach {
		*p = append(*p, keyValue{key.String(), value.String()})
	}
	return nil
}

// shape shows how a partition is spelt without showing its values: dt=9999-99-99/region=xx.
func (p partition) shape() string {
	var parts []string
	for _, kv := range p {
		parts = append(parts, kv.key+"="+strings.Map(func(r rune) rune {
			switch {
			case unicode.IsDigit(r):
				return '9'
			case strings.ContainsRune("-/_:. ", r):
				return r
			}
			return 'x'
		}, kv.value))
	}
	return strings.Join(parts, "/")
}
