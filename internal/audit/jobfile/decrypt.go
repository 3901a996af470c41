package jobfile

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"hudidoctor/internal/audit/jasypt"
	"hudidoctor/internal/format/text"
)

// encrypted finds what is meant as ENC(...), however broken, at the start of a word. Inside a word, as after T_${token},
// it takes only what is as long as Jasypt's shortest value.
var encrypted = text.Pattern(`(?:^(?i:enc)\s*|\bENC)\([^)]*\)?|(?i:enc)\s*\([A-Za-z0-9+/]{22,}=*\)`)

// decrypt replaces each ENC(...) in a value.
func (s *scope) decrypt(v Value) (Value, error) {
	var failure error
	text := encrypted().ReplaceAllStringFunc(v.Text, func(match string) (plain string) {
		v.Secret = true
		if failure == nil {
			plain, failure = s.open(match)
		}
		return plain
	})
	if failure != nil {
		return v, v.errorf("cannot decrypt ENC(...): %w", failure)
	}
	v.Text = text
	return v, nil
}

func (s *scope) open(match string) (string, error) {
	value, closed := strings.CutSuffix(match[strings.IndexByte(match, '(')+1:], ")")
	if !closed {
		return "", errors.New("it has no closing bracket")
	}
	if s.masters == nil {
		if err := s.readKeys(); err != nil {
			return "", err
		}
	}
	plain, err := jasypt.Decrypt(value, s.masters, s.strength)
	if errors.Is(err, jasypt.ErrWrongKey) {
		if _, other := jasypt.Decrypt(value, s.masters, !s.strength); other == nil {
			return "", fmt.Errorf("it was made with the other encryptor: set %s=%t", keyStrong, !s.strength)
		}
	}
	return plain, err
}

func (s *scope) readKeys() error {
	values := Values{}
	for _, key := range []string{keyKeyFile, keyStrong, keyKeyCount} {
		var err error
		if values[key], err = s.expand(key, nil); err != nil {
			return err
		}
	}
	path := values[keyKeyFile].Place()
	if local, ok := strings.CutPrefix(path, "file:"); ok {
		path = filepath.Clean(local)
	}
	if path == "" || scheme().MatchString(path) {
		return fmt.Errorf("set %s to the local file that holds the master password", keyKeyFile)
	}
	strong, err := values[keyStrong].boolean()
	if err != nil {
		return err
	}
	files, err := values[keyKeyCount].Number(2)
	if err != nil {
		return err
	}
	s.strength = jasypt.Strength(strong)
	s.masters, err = jasypt.ReadMasters(path, max(files, 1))
	if err != nil && values[keyKeyFile].Secret { // the variable may hold the password, where a path was meant
		return fmt.Errorf("%s is not the path of a file that holds the master password and can be read", keyKeyFile)
	}
	return err
}
