//go:build integration

package integration

import (
	"bytes"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"hudidoctor/internal/audit/history"
	"hudidoctor/internal/testutil/fixture"
	"hudidoctor/internal/testutil/historytest"
)

// The account that owns each database of a mariaDB, and nothing else.
const (
	mariaDBUser     = "doctor"
	mariaDBPassword = "FAKE-p@ss/w0rd"
)

// mariaDB is a running server.
type mariaDB struct {
	Address   string // 127.0.0.1:port
	databases int
}

// startMariaDB starts the server on loopback until the test ends.
func startMariaDB(t *testing.T) *mariaDB {
	t.Helper()
	m := &mariaDB{Address: freeAddress(t)}
	_, port, _ := net.SplitHostPort(m.Address)
	self, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	server := func(args ...string) *exec.Cmd {
		cmd := exec.Command(fixture.Tool(t, "mariadb"), append([]string{
			"--no-defaults", "--datadir=" + home, "--tmpdir=" + home, "--user=" + self.Username, "--innodb-log-file-size=8M",
			"--innodb-buffer-pool-size=32M",
		}, args...)...)
		cmd.Dir = home
		return cmd
	}

	// mariadb-install-db does the same, and needs the client's package for it.
	script := bytes.NewBufferString("CREATE DATABASE mysql;\nUSE mysql;\nSET @auth_root_socket=NULL;\n")
	for _, name := range []string{"system_tables.sql", "system_tables_data.sql"} {
		found, _ := filepath.Glob("/usr/share/m[ya]*/m*_" + name)
		if len(found) == 0 {
			t.Fatalf("MariaDB's %s is not in /usr/share", name)
		}
		text, err := os.ReadFile(found[0])
		if err != nil {
			t.Fatal(err)
		}
		script.Write(text)
	}
	bootstrap := server("--bootstrap")
	bootstrap.Stdin = script
	if output, err := bootstrap.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	cmd := server("--bind-address=127.0.0.1", "--port="+port, "--socket=socket", "--skip-name-resolve", "--default-time-zone=+09:00")
	root := m.asRoot(t, "")
	runServer(t, cmd, 2*time.Minute, func() error {
		_, err := root.ExecContext(t.Context(),
			fmt.Sprintf(`CREATE USER IF NOT EXISTS %s@'127.0.0.1' IDENTIFIED BY '%s'`, mariaDBUser, mariaDBPassword))
		return err
	})
	return m
}

func (m *mariaDB) asRoot(t *testing.T, database string) *sql.DB {
	t.Helper()
	config := mysql.NewConfig()
	config.User, config.Addr, config.DBName = "root", m.Address, database
	connector, err := mysql.NewConnector(config)
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Fresh makes an empty database. Its account has the privileges that docs/audit.md asks for.
func (m *mariaDB) Fresh(t *testing.T) historytest.Database {
	t.Helper()
	m.databases++
	name, root := fmt.Sprint("history", m.databases), m.asRoot(t, "")
	for _, statement := range []string{
		`CREATE DATABASE ` + name,
		`GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, REFERENCES ON ` + name + `.* TO ` + mariaDBUser + `@'127.0.0.1'`,
	} {
		if _, err := root.ExecContext(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	return historytest.Database{
		Source: history.Source{URL: "jdbc:mysql://" + m.Address + "/" + name, User: mariaDBUser, Password: mariaDBPassword},
		SQL:    m.asRoot(t, name),
	}
}
