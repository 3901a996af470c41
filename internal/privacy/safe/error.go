package safe

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"syscall"
)

// Error is an error that knows which parts of its text are unsafe.
type Error interface {
	error
	SafeText() Text
}

type textError struct {
	text  Text
	cause error
}

func (e *textError) Error() string  { return e.text.Unmasked() }
func (e *textError) SafeText() Text { return e.text }
func (e *textError) Unwrap() error  { return e.cause }

// NewError is errors.New.
func NewError(text Text) error { return &textError{text: text} }

// Errorf is fmt.Errorf, with the arguments of Sprintf.
func Errorf(format constant, args ...any) error {
	wrapper := fmt.Errorf(string(format), declared(args)...)
	return &textError{Text(wrapper.Error()), wrapper}
}

// constantErrors are those of Go's library whose text is fixed.
var constantErrors = []error{
	io.EOF, io.ErrUnexpectedEOF, io.ErrShortWrite, context.Canceled, context.DeadlineExceeded,
	fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrClosed,
}

// ErrorText returns an error's text. That of another library's error is undeclared, even if it wraps an Error, since it
// may quote a path or the bytes that it could not read.
func ErrorText(err error) Text {
	switch own := err.(type) { //nolint:errorlint // only the outermost error makes the text
	case Error:
		return own.SafeText()
	case Value:
		return Of(own)
	case syscall.Errno:
		return Text(own.Error())
	}
	if slices.Contains(constantErrors, err) {
		return Text(err.Error())
	}
	return Undeclared(err.Error())
}
