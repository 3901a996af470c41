package settings

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"hudidoctor/internal/format/human"
	"hudidoctor/internal/format/shell"
	"hudidoctor/internal/storage"
)

// value is how a setting's text is read, and where it goes.
type value struct {
	set     func(*Settings, string) error
	Switch  bool     // its flag needs no value
	List    bool     // its flag may be repeated
	Choices []string // all that it can be, if they are few
}

func parsed[T any](field func(*Settings) *T, parse func(string) (T, error)) value {
	return value{set: func(s *Settings, text string) (err error) {
		*field(s), err = parse(text)
		return err
	}}
}

func anyText(field func(*Settings) *string) value {
	return parsed(field, func(text string) (string, error) { return text, nil })
}

// place is a path or a URL.
func place(field func(*Settings) *string) value { return parsed(field, shell.Expand) }

func boolean(field func(*Settings) *bool) value {
	v := parsed(field, ParseBool)
	v.Switch = true
	return v
}

// ParseBool reads a boolean as people write one.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("it is neither true nor false")
}

func number(least int, field func(*Settings) *int) value {
	return parsed(field, func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least {
			return 0, fmt.Errorf("it is not a whole number of %d or more", least)
		}
		return n, nil
	})
}

func choice(field func(*Settings) *string, choices ...string) value {
	v := parsed(field, func(text string) (string, error) { return parseChoice(text, choices) })
	v.Choices = choices
	return v
}

func parseChoice(text string, choices []string) (string, error) {
	for _, c := range choices {
		if strings.EqualFold(text, c) {
			return c, nil
		}
	}
	return "", fmt.Errorf("it is not one of %s", strings.Join(choices, ", "))
}

// forDriver checks a driver's setting, and keeps it as text in its one spelling.
func forDriver(setting storage.Setting) value {
	return value{Switch: setting.Switch, Choices: setting.Choices, set: func(s *Settings, text string) (err error) {
		switch {
		case setting.Switch:
			var on bool
			on, err = ParseBool(text)
			text = strconv.FormatBool(on)
		case setting.Choices != nil:
			text, err = parseChoice(text, setting.Choices)
		}
		if s.Storage.Settings == nil {
			s.Storage.Settings = map[string]string{}
		}
		s.Storage.Settings[setting.Name] = text
		return err
	}}
}

func list(field func(*Settings) *[]string) value {
	v := parsed(field, func(text string) ([]string, error) {
		return strings.Fields(strings.ToLower(strings.ReplaceAll(text, ",", " "))), nil
	})
	v.List = true
	return v
}

func duration(field func(*Settings) *time.Duration) value { return parsed(field, human.ParseDuration) }

func moment(field func(*Settings) *time.Time) value {
	return parsed(field, func(text string) (time.Time, error) {
		t, ok := parseTime(text, zonedLayouts...)
		if !ok {
			return t, errors.New("it is not a time with its zone, such as 2026-11-05T08:30:00Z")
		}
		return t, nil
	})
}
