package logs

import (
	"cmp"
	"strings"
	"time"
)

// A record of a log starts with a line that has a time or a level, and a trace may follow on lines of its own:
//
//	26/01/02 03:04:05 ERROR Executor: ...                           Spark
//	2026-01-02 03:04:05,678 WARN  org.apache.flink...               Flink, Hadoop; or RFC 3339, or in brackets
//	any prefix 26/01/02 03:04:05 ERROR ...                          syslog and other relays
//	ERROR Executor: ...                                             and other layouts with no date

// recordHead is how far into a line its time and level are looked for.
const recordHead = 120

// stampAt returns where a date and a time start, and their length without fractions, or -1.
func stampAt(line string) (start, length int) {
	head := line[:min(len(line), recordHead)]
	for from := 11; from < len(head); from++ {
		i := strings.IndexByte(head[from:], ':')
		if i < 0 {
			break
		}
		from += i
		switch {
		case from+6 > len(line) || line[from+3] != ':':
		case from >= 13 && fits(line[from-13:], "0000-00-00 00:00:00"):
			return from - 13, 19
		case fits(line[from-11:], "00-00-00 00:00:00"):
			return from - 11, 17
		}
	}
	return -1, 0
}

// fits compares text with a form in which 0 is any digit. Dates may have slashes, and a T before their time.
func fits(text, form string) bool {
	for i := range len(form) {
		switch c, want := text[i], form[i]; {
		case want == '0' && isDigit(c), want == '-' && c == '/', want == ' ' && c == 'T', c == want:
		default:
			return false
		}
	}
	return true
}

func startsRecord(line string) bool {
	if len(line) < 6 || line[0] == '\t' {
		return false
	}
	if at, length := stampAt(line); at >= 0 {
		rest := line[at+length:]
		return at <= 3 && line[0] != ' ' || levelOf(rest[:min(len(rest), 60)]) != "" || at <= 10 && levelOf(line[:at]) != ""
	}
	if isDigit(line[0]) || line[0] == '[' {
		return levelOf(line[:min(len(line), 48)]) != ""
	}
	word, _, _ := strings.Cut(line[:6], " ")
	return word != "" && word == levelNames[word]
}

var levelNames = map[string]string{
	"FATAL": "FATAL", "ERROR": "ERROR", "WARN": "WARN", "INFO": "INFO", "DEBUG": "DEBUG", "TRACE": "TRACE",
	"WARNING": "WARN", "SEVERE": "ERROR", "CRITICAL": "ERROR",
}

// levelOf returns the first word of a record's head that is a level.
func levelOf(record string) string {
	head := record[:min(len(record), recordHead)]
	for i := 0; i+4 <= len(head); i++ {
		if !isUpper(head[i]) || i > 0 && isWord(head[i-1]) {
			continue
		}
		word, _ := cutName(head[i:])
		if level := levelNames[word]; level != "" {
			return level
		}
	}
	return ""
}

// cutZone splits what follows a time's seconds.
func cutZone(text string) (fraction, zone, rest string) {
	end := 0
	if len(text) > 1 && (text[0] == '.' || text[0] == ',') {
		for end = 1; end < len(text) && isDigit(text[end]); {
			end++
		}
	}
	if end > 1 {
		fraction, text = text[:end], text[end:]
	}
	switch signed := len(text) >= 5 && (text[0] == '+' || text[0] == '-'); {
	case strings.HasPrefix(text, "Z"):
		return fraction, "Z", text[1:]
	case strings.HasPrefix(text, " UTC"), strings.HasPrefix(text, " GMT"):
		return fraction, "Z", text[4:]
	case strings.HasPrefix(text, ", UTC"):
		return fraction, "Z", text[5:]
	case signed && len(text) >= 6 && fits(text[1:], "00:00"):
		return fraction, text[:3] + text[4:6], text[6:]
	case signed && fits(text[1:], "0000"):
		return fraction, text[:5], text[5:]
	}
	return fraction, "", text
}

func timeOf(record string) (t time.Time, unzoned bool) {
	at, length := stampAt(record)
	if at < 0 {
		return time.Time{}, false
	}
	day, clock := strings.ReplaceAll(record[at:at+length-9], "/", "-"), record[at+length-8:at+length]
	if len(day) == 8 {
		day = "20" + day
	}
	fraction, zone, _ := cutZone(record[at+length:])
	t, err := time.Parse("2006-01-02 15:04:05Z0700", day+" "+clock+fraction[:min(len(fraction), 10)]+cmp.Or(zone, "Z"))
	if err != nil {
		return time.Time{}, false
	}
	return t.UTC(), zone == ""
}
