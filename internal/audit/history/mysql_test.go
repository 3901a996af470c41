package history

import (
	"strings"
	"testing"
)

func TestMySQLAddresses(t *testing.T) {
	t.Setenv("MYSQL_PWD", "env")
	for address, want := range map[string]string{
		"db.example/runs":                                  "|env|db.example:3306|runs|preferred",
		"ann:p%40ss@[::1]:3307/runs/":                      "ann|p@ss|[::1]:3307|runs|preferred",
		"h/runs?user=bob&password=x&useSSL=false":          "bob|x|h:3306|runs|",
		"h/runs?ssl-mode=REQUIRED":                         "|env|h:3306|runs|skip-verify",
		"h/runs?useSSL=true":                               "|env|h:3306|runs|skip-verify",
		"h/runs?useSSL=true&verifyServerCertificate=TRUE":  "|env|h:3306|runs|true",
		"h/runs?sslMode=VERIFY_IDENTITY&autoReconnect=yes": "|env|h:3306|runs|true",
	} {
		c, err := mysqlConfig(address, Source{})
		if err != nil {
			t.Fatalf("%s: %v", address, err)
		}
		if got := strings.Join([]string{c.User, c.Passwd, c.Addr, c.DBName, c.TLSConfig}, "|"); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
	for _, address := range []string{"h/runs?user=a;sslMode=REQUIRED", "h/runs?password=100%"} {
		if c, err := mysqlConfig(address, Source{}); err == nil {
			t.Errorf("%s has lost an option: %+v", address, c)
		}
	}
	if c, _ := mysqlConfig("ann:x@h/runs", Source{User: "bob", Password: "y"}); c.User+c.Passwd != "boby" {
		t.Errorf("the URL beat the job folder: %+v", c)
	}
}
