package safe_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"
	"testing"
	"time"

	"hudidoctor/internal/privacy/safe"
)

func bracketed(text safe.Text) string {
	return text.Resolve(func(kind safe.Kind, part string) string { return "[" + string(rune(kind)) + " " + part + "]" })
}

type phase string

func (phase) SafeValue() {}

type address string

func TestOnlyWhatIsDeclaredIsSafe(t *testing.T) {
	mail := "ann@example.org"
	for _, c := range []struct {
		text safe.Text
		want string
	}{
		{"no names", "no names"},
		{safe.Partition("a/b") + " of " + safe.Name(""), "[p a/b] of [n ]"},
		{safe.Sprintf("%s wrote %d, %.1f, %v in %s", mail, 3, 0.25, true, time.Second), "[u ann@example.org] wrote 3, 0.2, true in 1s"},
		{safe.Sprintf("%q and %q", mail, safe.Column("a%s")), `[u "ann@example.org"] and "[c a%s]"`},
		{safe.Sprintf("%[2]s %[1]s", phase("write"), address(mail)), "[u ann@example.org] write"},
		{safe.Sprintf("%v %v %s", []string{mail}, struct{ To string }{mail},
			[]byte(mail)), "[u [ann@example.org]] [u {ann@example.org}] [u ann@example.org]"},
		{safe.Join(safe.Each([]string{"20261105080000000", "4111111111111111"}, safe.Instant), ", "), "20261105080000000, [I 4111111111111111]"},
		{safe.Plural(2, "file") + " of " + safe.Bytes(2048), "2 files of 2KB"},
		// A string that holds the marks themselves cannot close its own and go on as safe text.
		{safe.Sprintf("in %s.", "x\uFDD1secret\uFDD0n"), "in [u x\uFFFDsecret\uFFFDn]."},
	} {
		if got := bracketed(c.text); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestErrors(t *testing.T) {
	own := safe.Errorf("cannot read %s: %w", safe.Path("a/b"), io.ErrUnexpectedEOF)
	foreign := &fs.PathError{Op: "open", Path: "/home/ann", Err: syscall.ENOENT}
	for err, want := range map[error]string{
		own:                                  "cannot read [f a/b]: unexpected EOF",
		safe.Errorf("at %d: %w", 7, own):     "at 7: cannot read [f a/b]: unexpected EOF",
		safe.Errorf("no table: %w", foreign): "no table: [u " + foreign.Error() + "]",
		fmt.Errorf("ann: %w", own):           "[u ann: cannot read a/b: unexpected EOF]",
		syscall.ENOENT:                       syscall.ENOENT.Error(),
	} {
		if got := bracketed(safe.ErrorText(err)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	both := safe.Errorf("%w, and %w", own, foreign)
	if !errors.Is(both, io.ErrUnexpectedEOF) || !errors.Is(both, fs.ErrNotExist) || errors.Is(safe.Errorf("%v", own), own) {
		t.Error("only %w wraps an error, and it always does")
	}
	if got := own.Error(); got != "cannot read a/b: unexpected EOF" {
		t.Errorf("the plain text is %q", got)
	}
}

func TestOnlyTextIsSealed(t *testing.T) {
	text := "in " + safe.Column("a")
	if back, ok := safe.Unseal(text.Sealed()); !ok || back != text {
		t.Errorf("got %q", back)
	}
	if _, ok := safe.Unseal(string(text)); ok {
		t.Error("a plain string passed for a Text")
	}
}
