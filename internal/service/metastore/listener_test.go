package metastore

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/service/stomp"
)

// bench is a receiver with a real history.
type bench struct {
	*receiver
	log   bytes.Buffer
	woken int
}

func newBench(t *testing.T, rules ...*Rule) *bench {
	t.Helper()
	store, err := history.Open(t.Context(), history.Source{URL: filepath.Join(t.TempDir(), "history.db")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	b := &bench{}
	b.receiver = &receiver{warned: map[string]time.Time{}, Listener: &Listener{
		Store: store, Rules: func() []*Rule { return rules }, Wake: func() { b.woken++ }, Log: slog.New(slog.NewTextHandler(&b.log, nil)),
	}}
	return b
}

// fired receives a batch, and empties the queue.
func (b *bench) fired(t *testing.T, batch ...stomp.Message) (triggers []string) {
	t.Helper()
	if err := b.Receive(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	queue, err := b.Store.Queue(t.Context())
	if err == nil {
		err = b.Store.Dequeue(t.Context(), queue)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, trigger := range queue {
		triggers = append(triggers, trigger.Job+trigger.Table+": "+trigger.Cause)
	}
	return triggers
}

func message(event, id, body string) stomp.Message {
	return stomp.Message{Header: map[string]string{"HCAT_EVENT": event, "message-id": id}, Body: []byte(body)}
}

// recorded returns what a real metastore sent at each step of scripts/metastore/record.py.
func recorded(t fataler) map[string][]stomp.Message {
	text, err := os.ReadFile("testdata/hive-2.3.9.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	steps := map[string][]stomp.Message{}
	for line := range bytes.Lines(text) {
		var m struct {
			Step, Body string
			Header     map[string]string
		}
		if err := json.Unmarshal(line, &m); err != nil {
			t.Fatal(err)
		}
		steps[m.Step] = append(steps[m.Step], stomp.Message{Header: m.Header, Body: []byte(m.Body)})
	}
	return steps
}

func TestWhatHiveSends(t *testing.T) {
	const hourly = "; interval=0 */2 * * *; partition.format=yyyy-MM-dd/HH"
	b := newBench(t, ruleOf(t, "changes", "datasets=sales.orders"), ruleOf(t, "orders", "datasets=sales.orders"+hourly),
		ruleOf(t, "trips", "datasets=sales.trips"+hourly), ruleOf(t, "clicks", "datasets=Sales.Clicks; partition.format=yyyy/MM/dd"))
	const change, early, late = "changes: metastore change", ": window 2026-01-01T00:00 to 2026-01-01T02:00",
		": window 2026-01-01T02:00 to 2026-01-01T04:00"
	steps := recorded(t)
	for _, c := range []struct {
		step string
		want []string
	}{
		{"create a database", nil},
		{"Hudi writes hour 00 of orders", []string{change}},
		{"Hudi writes hour 00 of orders again", []string{change}},
		{"Hudi writes hours 01 to 03 of orders", []string{change, "orders" + early, "orders" + late}},
		{"Hudi writes hours 00 and 01 of merge-on-read trips", []string{"trips" + early}},
		{"create Clicks", nil},
		{"drop the partition", nil},
		{"alter the partition", []string{"clicks: window 2026-01-02T00:00 to 2026-01-03T00:00"}},
		{"add a partition", nil},
		{"drop clicks", nil},
	} {
		if diff := cmp.Diff(c.want, b.fired(t, steps[c.step]...)); diff != "" || len(steps[c.step]) == 0 {
			t.Errorf("%s, with %d messages (-want +got):\n%s", c.step, len(steps[c.step]), diff)
		}
		if again := b.fired(t, steps[c.step]...); again != nil {
			t.Errorf("%s fires again: %q", c.step, again)
		}
	}
	if state := b.State(); state.Unreadable > 0 {
		t.Errorf("%+v\n%s", state, &b.log)
	}
}

func TestEachMessageIsAccountedFor(t *testing.T) {
	b := newBench(t, ruleOf(t, "changes", "datasets=db.a"), ruleOf(t, "days", "datasets=db.b; partition.format=yyyy-MM-dd"))
	const stamped, bare = `{"db":"DB","table":"A","timestamp":1}`, `{"db":"db","table":"a"}`
	got := b.fired(t,
		message("ALTER_TABLE", "1", stamped), message("ALTER_TABLE", "2", "\uFEFF"+stamped+"\r\n"), message("DROP_TABLE", "3", stamped),
		message("ALTER_TABLE", "4", bare), message("ALTER_TABLE", "4", bare), message("ALTER_TABLE", "5", bare),

		message("", "6", healthCheck), message("ALTER_TABLE", "7", `{"db":"db","table":"b"}`),
		message("ALTER_TABLE", "8", `{"db":"db","table":"../a"}`),

		stomp.Message{TooLarge: true}, message("ALTER_TABLE", "9", "CNRY"), message("ALTER_TABLE", "10", strings.Repeat("[", 1<<20)),
		message("", "11", bare),
		message("ADD_PARTITION", "12", `{"db":"db","table":"b","partitions":[["CNRY"]]}`),
		message("ADD_PARTITION", "13", `{"db":"db","table":"b","partitions":[{"dt":"20260101","who":"CNRY"}]}`),

		message("", "14", `{"eventType":"ADD_PARTITION","db":"db","table":"b","writeId":3,"partitions":[null,{"dt":null},{"dt":"2026-01-01"}]}`))
	if diff := cmp.Diff([]string{"changes: metastore change", "days: window 2026-01-01T00:00 to 2026-01-02T00:00"}, got); diff != "" ||
		b.woken != 1 {
		t.Errorf("woken %d times (-want +got):\n%s", b.woken, diff)
	}
	want := State{Stored: 5, Duplicates: 2, Ignored: 3, Unreadable: 6, Firings: 2}
	if diff := cmp.Diff(want, b.State()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if log := b.log.String(); strings.Contains(log, "CNRY") || !strings.Contains(log, "dt=99999999/who=xxxx") ||
		strings.Count(log, "WARN") != 4 {
		t.Errorf("the log is\n%s", log)
	}

	_ = b.Store.Close()
	if err := b.Receive(t.Context(), []stomp.Message{message("ALTER_TABLE", "15", bare)}); err == nil {
		t.Error("a message that was not stored would be acknowledged")
	}
}

func TestAnOutageIsLoggedOnce(t *testing.T) {
	b := newBench(t)
	for range 2 {
		b.Connected("mq:1")
		for range 5 {
			b.Failed("mq:1", os.ErrDeadlineExceeded)
		}
	}
	if state := b.State(); state.Connected || state.Connections != 2 || state.Error != "i/o timeout" ||
		strings.Count(b.log.String(), "WARN") != 2 {
		t.Errorf("%+v\n%s", state, &b.log)
	}
}

func TestParseBroker(t *testing.T) {
	for settings, want := range map[string]string{
		"stomp.user=u":                              "<nil> <nil>",
		"stomp.url=tcp://u:CNRY@mq":                 "/topic/hcat.> <nil>",
		"stomp.url=mq; stomp.topic=topic://lake.>":  "/topic/lake.> <nil>",
		"stomp.url=mq; stomp.topic=/queue/hcat":     "<nil> a.job, line 2: trigger.stomp.topic: it is one topic",
		"stomp.url=http://u:CNRY@mq; stomp.topic=a": "<nil> a.job, line 1: trigger.stomp.url: it is not tcp://",
	} {
		if got := fmt.Sprint(ParseBroker(valuesOf(settings))); !strings.HasPrefix(got, want) || strings.Contains(got, "CNRY") {
			t.Errorf("%s gives %s, want %s", settings, got, want)
		}
	}
}

func FuzzNotification(f *testing.F) {
	for _, messages := range recorded(f) {
		for _, m := range messages {
			f.Add(m.Header["HCAT_EVENT"], string(m.Body))
		}
	}
	rule := ruleOf(f, "job", "datasets=sales.orders; zone=Europe/Berlin; interval=@hourly; partition.format=yyyy-MM-dd/HH, yyyy-MM-dd")
	f.Fuzz(func(t *testing.T, event, body string) {
		n, _ := parseNotification(message(event, "1", body))
		if a, counts, _ := rule.match(n); counts {
			state, _ := rule.advance("", []arrival{a})
			if _, again := rule.advance(state, []arrival{a}); again != nil {
				t.Errorf("it fires again: %q", again)
			}
		}
	})
}
