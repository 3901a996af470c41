package failures

import "hudidoctor/internal/privacy/safe"

// Shows reports whether a message has a sign's text.
func Shows(text safe.Text, message string) bool {
	_, found := locate(text, message)
	return found
}
