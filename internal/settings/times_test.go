package settings

import (
	"testing"
	"time"
)

func TestSinceTellsAnInstantFromWhatLooksLikeOne(t *testing.T) {
	at := time.Date(2026, 11, 15, 22, 0, 0, 0, time.UTC)
	cases := map[string]TimelineQuery{
		"1794780000": {Since: at}, "@1794780000": {Since: at}, "1794780000000000": {Since: at}, "1794780000000000000": {Since: at},
		"1794780000250": {Since: at.Add(250 * time.Millisecond)}, "1794780000.25": {Since: at.Add(250 * time.Millisecond)},
		"@2026111522": {Since: time.Unix(2026111522, 0).UTC()}, "6m": {Within: 6 * time.Minute}, "0s": {Within: 1}, "0": {},
	}
	for _, instant := range []string{
		"2026", "202611", "2026111", "20261115", "2026111522", "20261115220000", "20261115220000123", "20261115220000123001",
		"00000000000000010", "19700101000000",
	} {
		cases[instant] = TimelineQuery{SinceInstant: instant}
	}
	for text, want := range cases {
		var got TimelineQuery
		if err := got.SetSince(text); err != nil || got != want {
			t.Errorf("%s gives %+v, %v; want %+v", text, got, err, want)
		}
	}
	for _, text := range []string{
		"6", "3600", "86400", "604800", "261115", "15112026", "11152026", "20112026", "20261301", "20260230", "2026111525", "179478000",
		"17947800000", "46341", "1.79478e9", "202611152200001230012", "11/05/2026", "3M", "-6h",
	} {
		var got TimelineQuery
		if err := got.SetSince(text); err == nil {
			t.Errorf("%s gives %+v", text, got)
		}
	}
}

func TestAsOfTakesSecondsSince1970AndNoInstant(t *testing.T) {
	if s, err := Parse(map[string]string{"as.of": "1794780000"}); err != nil || s.AsOf.Format(time.RFC3339) != "2026-11-15T22:00:00Z" {
		t.Errorf("%+v, %v", s, err)
	}
	for _, text := range []string{"2026111522", "2026111522000", "20261115220000123"} {
		if s, err := Parse(map[string]string{"as.of": text}); err == nil {
			t.Errorf("%s, which names no zone, gives %v", text, s.AsOf)
		}
	}
}

func FuzzSince(f *testing.F) {
	for _, seed := range []string{"1794780000.25", "@1", "2026111", "6h", "2026-11-05 08:30 UTC"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var q TimelineQuery
		if err := q.SetSince(text); err == nil && q.SinceInstant != "" && text[0] > '2' {
			t.Errorf("%s is taken for an instant", text)
		}
	})
}
