//go:build integration

package integration

import (
	"bufio"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"hudidoctor/internal/testutil/fixture"
)

// brokerPassword is that of the user doctor in testdata/activemq.xml.
const brokerPassword = `CNRY:p\cw\\5e1d`

// activeMQ is Debian's broker, with its messages on disk. It keeps its ports and its folder when it is started again.
type activeMQ struct {
	Plain, Secure string // 127.0.0.1:port
	Certificate   string // a file
	base          string
	stop          func(kill bool)
	producer      net.Conn
	replies       *bufio.Reader
}

func startActiveMQ(t *testing.T) *activeMQ {
	t.Helper()
	b := &activeMQ{base: t.TempDir()}
	keytool := exec.Command("keytool", "-J-XX:TieredStopAtLevel=1", "-genkeypair", "-keyalg", "EC",
		"-dname", "CN=broker", "-ext", "san=ip:127.0.0.1",
		"-keystore", filepath.Join(b.base, "keys.p12"), "-storepass", "changeit")
	out, err := keytool.CombinedOutput()
	if err != nil {
		t.Fatalf("keytool: %v\n%s", err, out)
	}
	var held []net.Listener
	for _, address := range []*string{&b.Plain, &b.Secure} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		*address, held = listener.Addr().String(), append(held, listener)
	}
	for _, listener := range held {
		_ = listener.Close()
	}
	b.start(t)

	shown, err := tls.Dial("tcp", b.Secure, &tls.Config{InsecureSkipVerify: true})
	if err != nil {
		t.Fatal(err)
	}
	defer shown.Close()
	b.Certificate = filepath.Join(b.base, "broker.pem")
	if err := os.WriteFile(b.Certificate, pem.EncodeToMemory(&pem.Block{
		Type: "CERTIFICATE", Bytes: shown.ConnectionState().PeerCertificates[0].Raw,
	}), 0o600); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *activeMQ) start(t *testing.T) {
	t.Helper()
	home := fixture.Tool(t, "activemq")
	_, b.stop = startJVM(t, regexp.MustCompile(`Connector (other) started`), nil,
		"sh", "-c", `echo $$ >"$0" && exec "$@"`, filepath.Join(b.base, "pid"), "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
		"--add-opens=java.base/java.lang=ALL-UNNAMED", "--add-opens=java.base/java.util=ALL-UNNAMED",
		"-Dactivemq.home="+home, "-Dactivemq.base="+b.base,
		"-Dlog4j.configuration=file:"+fixture.Root("integration", "testdata", "activemq-log.properties"),
		"-Djavax.net.ssl.keyStore="+filepath.Join(b.base, "keys.p12"), "-Djavax.net.ssl.keyStorePassword=changeit",
		"-Dconnector=stomp://"+b.Plain, "-Dother=stomp+ssl://"+b.Secure,
		"-jar", filepath.Join(home, "bin", "activemq.jar"), "start", "xbean:file:"+fixture.Root("integration", "testdata", "activemq.xml"))
	producer, err := net.Dial("tcp", b.Plain)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = producer.Close() })
	b.producer, b.replies = producer, bufio.NewReader(producer)
	b.write(t, "CONNECT\naccept-version:1.2\nhost:localhost\nlogin:hive\npasscode:hive\n\n")
	b.expect(t, "CONNECTED")
}

func (b *activeMQ) signal(t *testing.T, signal syscall.Signal) {
	t.Helper()
	text, _ := os.ReadFile(filepath.Join(b.base, "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err == nil {
		err = syscall.Kill(pid, signal)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (b *activeMQ) write(t *testing.T, frame string) {
	t.Helper()
	_ = b.producer.SetDeadline(time.Now().Add(2 * time.Minute))
	if _, err := b.producer.Write([]byte(frame + "\x00")); err != nil {
		t.Fatal(err)
	}
}

func (b *activeMQ) expect(t *testing.T, command string) {
	t.Helper()
	if reply, err := b.replies.ReadString(0); !strings.HasPrefix(strings.TrimSpace(reply), command) {
		t.Fatalf("the broker answers %.500q, %v; want %s", reply, err, command)
	}
}

// hcatMessage is sent as the metastore sends it: as persistent JMS text.
type hcatMessage struct{ topic, event, body string }

// send does not wait for the broker.
func (b *activeMQ) send(t *testing.T, m hcatMessage) {
	t.Helper()
	b.write(t, fmt.Sprintf("SEND\ndestination:/topic/%s\npersistent:true\namq-msg-type:text\ncontent-length:%d\nreceipt:sent\n"+
		"HCAT_EVENT:%s\nHCAT_MESSAGE_VERSION:0.1\nHCAT_MESSAGE_FORMAT:json\n\n%s", m.topic, len(m.body), m.event, m.body))
}

// publish returns when the message is on the broker's disk.
func (b *activeMQ) publish(t *testing.T, m hcatMessage) {
	t.Helper()
	b.send(t, m)
	b.expect(t, "RECEIPT")
}
