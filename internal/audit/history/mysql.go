package history

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"hudidoctor/internal/settings"
)

// The server's error numbers.
const (
	errDuplicateColumn = 1060
	errDuplicateIndex  = 1061
	errLockWait        = 1205
	errDeadlock        = 1213
	errRowInUse        = 1451
	errRowIsGone       = 1452
)

type mysqlEngine struct {
	db       *sql.DB
	database string
}

func openMySQL(address string, from Source) (*Store, error) {
	config, err := mysqlConfig(address, from)
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetConnMaxIdleTime(time.Minute)
	return &Store{db: db, engine: mysqlEngine{db, config.DBName}, place: "in MySQL"}, nil
}

// mysqlConfig reads [user[:password]@]host[:port]/database[?options], with the options of Connector/J that matter here.
// Its errors never quote the address.
func mysqlConfig(address string, from Source) (*mysql.Config, error) {
	var query url.Values
	u, err := url.Parse("mysql://" + address)
	if err == nil {
		query, err = url.ParseQuery(u.RawQuery)
	}
	if err != nil || u.Hostname() == "" || strings.Trim(u.Path, "/") == "" || strings.Contains(u.Path+u.Fragment, "@") {
		return nil, settings.Errorf("the history's URL is not mysql://[USER[:PASSWORD]@]HOST[:PORT]/DATABASE[?NAME=VALUE&...]; " +
			"write special characters of a password as %%XX, or set MYSQL_PWD")
	}
	options := map[string]string{}
	for name, values := range query {
		options[strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))] = values[0] // MySQL's own clients say ssl-mode
	}
	password, _ := u.User.Password()
	c := mysql.NewConfig()
	c.Net, c.Addr, c.DBName = "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306")), strings.Trim(u.Path, "/")
	c.User = cmp.Or(from.User, u.User.Username(), options["user"])
	c.Passwd = cmp.Or(from.Password, password, options["password"], os.Getenv("MYSQL_PWD"))
	c.Timeout, c.ReadTimeout, c.WriteTimeout = 15*time.Second, 3*time.Minute, 3*time.Minute
	// A client that vanishes inside a transaction would keep its rows locked, the lease among them, for eight hours.
	c.Params = map[string]string{"wait_timeout": "120"}
	c.InterpolateParams, c.Logger = true, &mysql.NopLogger{}

	mode := strings.ToLower(cmp.Or(options["sslmode"], options["tls"]))
	switch on := func(name string) bool { return strings.EqualFold(options[name], "true") }; {
	case mode == "verify_identity", mode == "verify_ca", mode == "verify-full", mode == "verify-ca", mode == "true",
		mode == "" && on("verifyservercertificate"):
		c.TLSConfig = "true"
	case mode == "required", mode == "trust", mode == "skip-verify", mode == "" && (on("requiressl") || on("usessl")):
		c.TLSConfig = "skip-verify"
	case mode == "disabled", mode == "disable", mode == "false", mode == "" && options["usessl"] != "":
	case mode == "preferred", mode == "":
		c.TLSConfig = "preferred"
	default:
		return nil, settings.Errorf("the sslMode of the history's URL is not DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
	}
	return c, nil
}

func (e mysqlEngine) tryLock(ctx context.Context, name string) (func(), error) {
	return e.lock(ctx, name, 0)
}

// lock takes one of the server's named locks, which lasts as long as its connection.
func (e mysqlEngine) lock(ctx context.Context, name string, waitSeconds int) (func(), error) {
	conn, err := e.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	name = "hudi-doctor-" + digest(e.database+"/"+name)
	var taken sql.NullBool
	if err := conn.QueryRowContext(ctx, `SELECT GET_LOCK(?, ?)`, name, waitSeconds).Scan(&taken); err != nil || !taken.Bool {
		_ = conn.Close()
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(30 * time.Second): // servers and proxies drop idle connections
				_ = conn.PingContext(context.WithoutCancel(ctx))
			}
		}
	}()
	return func() {
		close(done)
		_, _ = conn.ExecContext(context.WithoutCancel(ctx), `DO RELEASE_LOCK(?)`, name) // it fails only if the lock is gone
		_ = conn.Close()
	}, nil
}

func (e mysqlEngine) changeSchema(ctx context.Context, change func(session) error) error {
	unlock, err := e.lock(ctx, "schema", 120)
	if unlock == nil {
		return cmp.Or(err, errors.New("another process has been changing its schema for two minutes"))
	}
	defer unlock()
	return change(resumable{e.db})
}

// resumable passes over what exists already. MySQL commits each change of a schema at once, so a migration that was cut
// off is run again from its start.
type resumable struct{ session }

func (r resumable) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	result, err := r.session.ExecContext(ctx, query, args...)
	if isMySQLError(err, errDuplicateColumn, errDuplicateIndex) {
		return result, nil
	}
	return result, err
}

func (mysqlEngine) dialect() *strings.Replacer {
	return strings.NewReplacer("{serial}", "BIGINT AUTO_INCREMENT PRIMARY KEY", "{time}", "DATETIME(3)", "{blob}", "LONGBLOB",
		"{unless known}", "ON DUPLICATE KEY UPDATE section_key = section_key",
		"{options}", "ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin")
}

func (mysqlEngine) hasTable(ctx context.Context, s session, name string) (bool, error) {
	found, err := column(ctx, s, `SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?`, name)
	return len(found) > 0, err
}

func (mysqlEngine) transient(err error) bool {
	return isMySQLError(err, errDeadlock, errLockWait, errRowInUse, errRowIsGone)
}

func isMySQLError(err error, numbers ...uint16) bool {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, failure.Number)
}
