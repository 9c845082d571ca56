package secret

import (
	"regexp"
	"strings"
)

// StandIns makes up values of the same shape as secret ones. Equal words get equal stand-ins and different words
// different ones, which depend only on the order in which they are asked for. The zero value is ready.
type StandIns struct {
	words map[string]string
	// counts has the number of words so far, by shape.
	counts map[string]int
}

// wordOrSyntax has as its group what a parser needs: a scheme, keys, escapes, constants, armour and a counter.
var wordOrSyntax = regexp.MustCompile(`(^\w+://|"[\w.-]+"\s*:|(?m:^[ \t]*[\w.-]+(?:: |:$| = ))|\\[nrt]|\b(?:true|false|null)\b|-----[A-Z ]+-----|-\d\d?\b)|` +
	`\d+|[^[:punct:]\s\d]+`)

// For returns the stand-in of a value.
func (s *StandIns) For(value string) string {
	if s.words == nil {
		s.words, s.counts = map[string]string{}, map[string]int{}
	}
	var out strings.Builder
	done := 0
	for _, at := range wordOrSyntax.FindAllStringSubmatchIndex(value, -1) {
		if isWord := at[2] < 0; isWord {
			out.WriteString(value[done:at[0]] + s.word(value[at[0]:at[1]]))
			done = at[1]
		}
	}
	return out.String() + value[done:]
}

// word spells the word's number in the alphabets of its characters. Hexadecimal stays so.
func (s *StandIns) word(word string) string {
	if known, ok := s.words[word]; ok {
		return known
	}
	letters := "xyghijklmnopqrstuvwz"
	if strings.Trim(word, "abcdefABCDEF") == "" {
		letters = "abcdef"
	}
	spell := func(n int) string {
		return strings.Map(func(r rune) rune {
			alphabet := letters
			if r >= '0' && r <= '9' {
				alphabet = "1234567890"
			} else if r >= 'A' && r <= 'Z' {
				alphabet = strings.ToUpper(letters)
			}
			r, n = rune(alphabet[n%len(alphabet)]), n/len(alphabet)
			return r
		}, word)
	}
	shape := spell(0)
	s.words[word] = spell(s.counts[shape])
	s.counts[shape]++
	return s.words[word]
}
