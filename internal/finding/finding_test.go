package finding_test

import (
	"testing"

	"github.com/keelson-operator/keelson/internal/finding"
)

func TestShortenCutsBetweenCharactersEvenInBrokenText(t *testing.T) {
	for text, want := range map[string]string{"short": "short", "longer than six": "lon...", "ääää": "ä...", "\x80\x80\x80\x80\x80\x80\x80": "..."} {
		if got := finding.Shorten(text, 6); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
