package safe

import (
	"fmt"
	"io"
	"reflect"
)

// constant is not exported, so other packages can pass only a constant as one.
type constant string

// Value is a type that declares all its values safe, such as a set of the program's own constants.
type Value interface{ SafeValue() }

// Of returns the text of such a value.
func Of(v Value) Text { return Text(defuse.Replace(fmt.Sprint(v))) }

// Sprintf is fmt.Sprintf. An argument is safe if it is a number, a boolean, a Text or a Value, and an error is as safe
// as ErrorText finds it. Any other, and so any plain string, is undeclared.
func Sprintf(format constant, args ...any) Text {
	return Text(fmt.Sprintf(string(format), declared(args)...))
}

func declared(args []any) []any {
	all := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case Text:
			all[i] = marked{text: arg}
		case error:
			all[i] = marked{ErrorText(arg), arg}
		case Value:
			all[i] = marked{text: Of(arg)}
		default:
			all[i] = arg
			if v := reflect.ValueOf(arg); v.Kind() != reflect.Bool && !v.CanInt() && !v.CanUint() && !v.CanFloat() {
				all[i] = undeclared{arg}
			}
		}
	}
	return all
}

// marked prints a Text. Of the verbs it knows only %q, and escapes nothing for it, since that would break the marks.
type marked struct {
	text  Text
	cause error
}

func (m marked) Format(f fmt.State, verb rune) {
	if verb == 'q' {
		m.text = `"` + m.text + `"`
	}
	_, _ = io.WriteString(f, string(m.text)) // it writes to memory
}

// Error and Unwrap let it stand for its cause under %w.
func (m marked) Error() string { return string(m.text) }
func (m marked) Unwrap() error { return m.cause }

type undeclared struct{ value any }

func (u undeclared) Format(f fmt.State, verb rune) {
	_, _ = io.WriteString(f, string(Undeclared(fmt.Sprintf(fmt.FormatString(f, verb), u.value))))
}
