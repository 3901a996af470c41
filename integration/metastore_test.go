//go:build integration

package integration

import (
	"database/sql"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/audit/history/execution"
	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/internal/testutil/historytest"
)

var metastoreSeed = flag.Uint64("metastore.seed", 1, "chooses the order of the events and the points of the kills")

const (
	hourlyEvents = 1000
	serviceKills = 12 // of each service
	brokerKills  = 3
)

var (
	firstHour   = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	salesTables = []string{"orders", "payments"}
	// windowJobs wait for both tables.
	windowJobs = map[string]struct {
		mode  string
		hours int
	}{"pairs": {"all", 2}, "halves": {"all", 12}, "first": {"any", 6}}
)

// TestEveryWindowFiresOnceThroughKills has two services follow one broker: one with SQLite, and one with MariaDB and TLS.
func TestEveryWindowFiresOnceThroughKills(t *testing.T) {
	random := rand.New(rand.NewPCG(*metastoreSeed, 0))
	table, unnamed := fixture.Table(t, "unpartitioned_v6"), fixture.Table(t, "cow_v6")
	broker := startActiveMQ(t)
	t.Setenv("SSL_CERT_FILE", broker.Certificate)

	stranger := startSubscriber(t, "stranger", table, broker.Plain, brokerPassword+"wrong", historytest.Database{})
	stranger.until(t, "the refusal of a password", func() bool { return strings.Contains(stranger.log(), "password is invalid") })
	stranger.kill()

	file := filepath.Join(t.TempDir(), "history.db")
	lite, err := sql.Open("sqlite", file+"?_pragma=busy_timeout(60000)")
	if err != nil {
		t.Fatal(err)
	}
	defer lite.Close()
	services := []*subscriber{
		startSubscriber(t, "sqlite", table, "tcp://"+broker.Plain, brokerPassword,
			historytest.Database{Source: history.Source{URL: file}, SQL: lite}),
		startSubscriber(t, "mariadb", table, "ssl://"+broker.Secure, brokerPassword, startMariaDB(t).Fresh(t)),
	}
	awaitAll := func() {
		for _, s := range services {
			s.awaitSubscription(t)
		}
	}
	awaitAll()

	messages, want := hourlyPartitions(random)
	for _, m := range poison(unnamed) {
		messages = slices.Insert(messages, random.IntN(len(messages)), m)
	}
	points := random.Perm(len(messages))
	for at, m := range messages {
		moment := time.Duration(random.IntN(10_000)) * time.Microsecond
		switch point := points[at]; {
		case point < brokerKills:
			awaitAll()
			broker.send(t, m)
			time.Sleep(moment)
			broker.stop(true)
			broker.start(t)
			broker.publish(t, m) // as the metastore does when it has no answer
		case point < brokerKills+serviceKills*len(services):
			s := services[point%len(services)]
			s.awaitSubscription(t)
			broker.publish(t, m)
			time.Sleep(moment)
			s.killAndRestart(t)
		default:
			broker.publish(t, m)
		}
	}

	// A frozen broker keeps its sockets open, so only the missing heart-beats show it.
	awaitAll()
	broker.signal(t, syscall.SIGSTOP)
	for _, s := range services {
		s.until(t, s.name+" to miss the heart-beats", func() bool { return strings.Contains(s.log(), "the broker has stopped answering") })
	}
	broker.signal(t, syscall.SIGCONT)

	// The broker keeps the order only within a topic. So each ends with a mark, and the job closing waits for both.
	for _, topic := range salesTables {
		broker.publish(t, hcatMessage{"hcat.sales." + topic, "ALTER_TABLE", fmt.Sprintf(`{"db":"closing","table":%q,"timestamp":1}`, topic)})
	}
	want["closing: metastore change"] = 1
	for _, s := range services {
		s.expectCauses(t, want)
		read := s.column(t, `SELECT DISTINCT property_value FROM gobblin_task_properties WHERE property_key = ?`, execution.PropertyPath)
		if len(read) != 1 || !strings.HasSuffix(read[0], table) {
			t.Errorf("%s has read %q, want only %s", s.name, read, table)
		}
		t.Logf("%s: %d windows, %d subscriptions, %d runs cut off", s.name, len(want)-1, strings.Count(s.earlierLog+s.log(), `"subscribed"`),
			len(s.column(t, `SELECT job_id FROM gobblin_job_executions WHERE state = 'FAILED'`)))
	}
	for _, s := range append(services, stranger) {
		if strings.Contains(s.earlierLog+s.log(), "CNRY") {
			t.Errorf("%s logs a password or a piece of a message:\n%s", s.name, s.earlierLog+s.log())
		}
	}
}

// hourlyPartitions returns the events of two tables, a little out of order, with a few partitions missing and some sent
// twice. want counts the windows that they complete.
func hourlyPartitions(random *rand.Rand) (messages []hcatMessage, want map[string]int) {
	const hours = 21 * 24
	sent := map[int]bool{} // by 2*hour + table
	for _, n := range random.Perm(2 * hours)[:hourlyEvents] {
		sent[n] = true
	}
	for i, n := range slices.Sorted(maps.Keys(sent)) {
		at, table := firstHour.Add(time.Duration(n/2)*time.Hour), salesTables[n%2]
		m := hcatMessage{"hcat.sales." + table, "ADD_PARTITION", fmt.Sprintf(
			`{"eventType":"ADD_PARTITION","server":"","servicePrincipal":"","db":"sales","table":%q,`+
				`"timestamp":%d,"partitions":[{"dt":%q,"hr":%q}]}`,
			table, at.Unix(), at.Format(time.DateOnly), at.Format("15"))}
		messages = slices.Insert(messages, len(messages)-random.IntN(min(i, 8)+1), m)
	}
	for _, m := range slices.Clone(messages) {
		if random.IntN(20) == 0 {
			messages = slices.Insert(messages, random.IntN(len(messages)), m)
		}
	}
	want = map[string]int{}
	for name, job := range windowJobs {
		for start := 0; start < hours; start += job.hours {
			whole := [2]bool{true, true}
			for n := 2 * start; n < 2*(start+job.hours); n++ {
				whole[n%2] = whole[n%2] && sent[n]
			}
			if whole[0] && whole[1] || job.mode == "any" && whole[0] != whole[1] {
				clock := func(hour int) string {
					return firstHour.Add(time.Duration(hour) * time.Hour).Format("2006-01-02T15:04")
				}
				want[fmt.Sprintf("%s: window %s to %s", name, clock(start), clock(start+job.hours))] = 1
			}
		}
	}
	return messages, want
}

// poison is what must neither stop the service nor make it read the table at path.
func poison(path string) (messages []hcatMessage) {
	for _, body := range []string{
		"", "CNRY is no JSON", "CNRY\x00has\na NUL", "HCAT_JMS_HEALTH_CHECK_MESSAGE", strings.Repeat("[", 9<<20),
		`{"db":"sales","table":"orders","partitions":"CNRY"}`,
		fmt.Sprintf(`{"db":"sales","table":%[1]q,"location":%[1]q}`, path),
		fmt.Sprintf(`{"db":"sales","table":"orders","location":%[1]q,"partitions":[{"dt":%[1]q,"hr":"CNRY"}]}`, path),
	} {
		messages = append(messages, hcatMessage{"hcat.sales.orders", "ADD_PARTITION", body})
	}
	return messages
}

// subscriber is a serve that follows the broker, and is started again after each kill.
type subscriber struct {
	*serveProcess
	name, jobs string
	db         *sql.DB
	earlierLog string
}

func startSubscriber(t *testing.T, name, table, url, password string, store historytest.Database) *subscriber {
	t.Helper()
	files := []string{
		"all.properties", fmt.Sprintf("job.history.store.url=%s\njob.history.store.user=%s\njob.history.store.password=%s\n"+
			"trigger.stomp.url=%s\ntrigger.stomp.user=doctor\ntrigger.stomp.password=%s\ntrigger.stomp.client.id=%s\n"+
			"trigger.min.interval=0\njob.timezone=UTC\naudit.tables=%s\n",
			store.Source.URL, store.Source.User, store.Source.Password, url, strings.ReplaceAll(password, `\`, `\\`), name, table),
		"closing.job", "job.name=closing\ntrigger.datasets=closing.orders, closing.payments\ntrigger.mode=all\n",
	}
	for name, job := range windowJobs {
		files = append(files, name+".job", fmt.Sprintf("job.name=%s\ntrigger.datasets=sales.orders, sales.payments\ntrigger.mode=%s\n"+
			"trigger.interval=0 */%d * * *\ntrigger.partition.format=yyyy-MM-dd/HH\n", name, job.mode, job.hours))
	}
	jobs := jobFolder(t, files...)
	return &subscriber{serveProcess: startServe(t, jobs), name: name, jobs: jobs, db: store.SQL}
}

func (s *subscriber) killAndRestart(t *testing.T) {
	t.Helper()
	s.kill()
	s.earlierLog += s.log()
	s.serveProcess = startServe(t, s.jobs)
}

func (s *subscriber) awaitSubscription(t *testing.T) {
	t.Helper()
	s.until(t, "the subscription of "+s.name, func() bool {
		log := s.log()
		return strings.LastIndex(log, `"subscribed"`) > strings.LastIndex(log, "cannot follow")
	})
}

func (s *subscriber) column(t *testing.T, query string, args ...any) (values []string) {
	t.Helper()
	rows, err := s.db.QueryContext(t.Context(), query, args...)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	for rows.Next() {
		values = append(values, "")
		if err := rows.Scan(&values[len(values)-1]); err != nil {
			t.Fatal(err)
		}
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return values
}

// expectCauses waits until as many causes have been answered as are wanted, and no other is queued.
func (s *subscriber) expectCauses(t *testing.T, want map[string]int) {
	t.Helper()
	defer func() { // also if the wait is in vain
		if diff := cmp.Diff(want, s.causes(t)); diff != "" {
			t.Errorf("%s: the causes of the successful runs (-want +got):\n%s", s.name, diff)
		}
	}()
	s.until(t, "the last run of "+s.name, func() bool {
		return len(s.causes(t)) >= len(want) && len(s.column(t, `SELECT job_name FROM doctor_queue`)) == 0
	})
}

// causes counts "job: cause" over the successful runs.
func (s *subscriber) causes(t *testing.T) map[string]int {
	t.Helper()
	counts := map[string]int{}
	for _, run := range s.column(t, `SELECT CONCAT(j.job_name, ':', p.property_value) FROM gobblin_job_executions j
		JOIN gobblin_job_properties p ON p.job_id = j.job_id
		WHERE p.property_key = ? AND j.state IN ('SUCCESSFUL', 'COMMITTED')`, history.PropertyCauses) {
		job, causes, _ := strings.Cut(run, ":")
		for cause := range strings.SplitSeq(causes, "\n") {
			counts[job+": "+cause]++
		}
	}
	return counts
}
