package human

import (
	"testing"
	"time"
)

func TestWriting(t *testing.T) {
	for want, got := range map[string]string{
		"0B": Bytes(0), "1023B": Bytes(1023), "1KB": Bytes(1024), "1.5GB": Bytes(3 << 29), "1MB": Bytes(1<<20 - 1), "-2KB": Bytes(-2048),
		"999": Count(999), "1,234,567": Count(1234567), "-100": Count(-100), "1 file": Plural(1, "file"), "1,000 files": Plural(1000, "file"),
		"250ms": Duration(250 * time.Millisecond), "4.2s": Duration(4230 * time.Millisecond), "5m30s": Duration(330 * time.Second),
		"1h": Duration(time.Hour - time.Millisecond), "47h": Duration(47 * time.Hour), "3d4h": Duration(76 * time.Hour), "33%": Percent(1.0 / 3),
		"1m": Duration(time.Minute - time.Millisecond), "0.04%": Percent(0.0004), "0%": Percent(0),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestParseBytes(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "12": 12, "12B": 12, "64k": 64 << 10, "24 mb": 24 << 20, "1.5GiB": 3 << 29,
		"": -1, "MB": -1, "-1": -1, "1KM": -1, "9EB": -1, "nan": -1,
	} {
		if got, err := ParseBytes(" " + text + " "); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q: %d, %v", text, got, err)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "1H 30M": 90 * time.Minute, "10 mins": 10 * time.Minute, "7d": 7 * day, "5ms": 5 * time.Millisecond,
		"0": 0, "5": -1, "-1s": -1, "soon": -1,
		"3d4h": 76 * time.Hour, "1 D 30 m": day + 30*time.Minute, "1d-1h": -1, "d4h": -1, "106751d24h": -1,
	} {
		if got, err := ParseDuration(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func TestDidYouMean(t *testing.T) {
	known := []string{"timeout", "listing", "listing.file"}
	for word, want := range map[string]string{"timout": " (did you mean timeout?)", "lsiting": " (did you mean listing?)", "colour": ""} {
		if got := DidYouMean(word, known); got != want {
			t.Errorf("%s: %q", word, got)
		}
	}
}
