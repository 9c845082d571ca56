package secret

import (
	"context"
	"encoding/json"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Public is text that the project publishes, and so holds no secret. A nil one is empty.
type Public struct {
	texts []string
	// words spares most values a search of the texts.
	words map[string]bool
}

// AddTracked adds the files that git tracks in the repository around dir, if there is one.
func (p *Public) AddTracked(ctx context.Context, dir string) {
	p.addFiles(ctx, dir, "--cached", "--", ":/", ":(top,exclude,glob)**/vendor/**")
}

// AddSource adds the Go files in and below dir, which need not be committed yet.
func (p *Public) AddSource(ctx context.Context, dir string) {
	p.addFiles(ctx, dir, "--no-index", "--exclude-standard", "--", "*.go", ":(exclude,glob)**/vendor/**")
}

func (p *Public) addFiles(ctx context.Context, dir string, which ...string) {
	grep := exec.CommandContext(ctx, "git", append([]string{"grep", "-hI", "--no-color", "--no-line-number", "--no-column", "-e", ""}, which...)...)
	grep.Dir = dir
	text, _ := grep.Output() // What cannot be read stays secret.
	p.Add(string(text))
}

// AddJSON makes a value public, such as a CRD, whose enums and defaults a workload may use.
func (p *Public) AddJSON(value any) {
	data, _ := json.Marshal(value)
	p.Add(string(data))
}

// Add makes a text public.
func (p *Public) Add(text string) {
	if p.words == nil {
		p.words = map[string]bool{}
	}
	if !slices.Contains(p.texts, text) {
		p.texts = append(p.texts, text)
		for word := range strings.FieldsFuncSeq(text, outsideWord) {
			p.words[word] = true
		}
	}
}

// Has reports whether a value is published: as it is, encoded, line by line, or as a template that ends in a counter.
func (p *Public) Has(value string) bool {
	if p == nil {
		return false
	}
	stem := strings.TrimRight(value, "0123456789")
	return !slices.ContainsFunc(strings.Split(value, "\n"), func(line string) bool { return !p.holds(strings.TrimSpace(line)) }) ||
		slices.ContainsFunc(encodingsOf(value), func(encode func(string) string) bool { return p.holds(encode(value)) }) ||
		stem != value && stem != "" && p.holds(stem+"${revision}")
}

func (p *Public) holds(part string) bool {
	for word := range strings.FieldsFuncSeq(part, outsideWord) {
		if !p.words[word] {
			return false
		}
	}
	for _, text := range p.texts {
		for from := 0; from < len(text); from++ {
			at := strings.Index(text[from:], part)
			if at < 0 {
				break
			}
			if from += at; standsAlone(text, from, from+len(part)) {
				return true
			}
		}
	}
	return false
}

func outsideWord(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

var endsInEscape = regexp.MustCompile(`(\\.|\\u\w{4}|%[[:xdigit:]]{2}|\x1b\[[\d;]*m)$`)

// standsAlone reports whether a part of a text splits no word. An escape such as \n or %3A ends a word too.
func standsAlone(text string, from, to int) bool {
	splits := func(at int) bool {
		return at > 0 && at < len(text) && !outsideWord(rune(text[at-1])) && !outsideWord(rune(text[at]))
	}
	return !splits(to) && (!splits(from) || endsInEscape.MatchString(text[max(0, from-8):from]))
}
