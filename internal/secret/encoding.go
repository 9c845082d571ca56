package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

func inQuotes(quoted string) string { return quoted[1 : len(quoted)-1] }
func goQuote(v string) string       { return inQuotes(strconv.Quote(v)) }
func jsonQuote(v string) string     { data, _ := json.Marshal(v); return inQuotes(string(data)) }

// encodingsOf returns the ways in which a logger, a URL or a file may write a value.
func encodingsOf(value string) []func(string) string {
	all := []func(string) string{
		func(v string) string { return v }, goQuote, jsonQuote, url.QueryEscape,
		func(v string) string { return base64.StdEncoding.EncodeToString([]byte(v)) },
	}
	if len(value) > 1024 {
		return all // The rest would cost much memory, and the passwords and keys in a file are values of their own.
	}
	all = append(all, url.PathEscape, html.EscapeString,
		func(v string) string { return url.User(v).String() },
		func(v string) string { return goQuote(goQuote(v)) },
		func(v string) string { return goQuote(jsonQuote(v)) })
	if len(value) < shortWord {
		return all // As a number it could be anything.
	}
	return append(all,
		func(v string) string { return hex.EncodeToString([]byte(v)) },
		func(v string) string { return inQuotes(fmt.Sprintf("%d", []byte(v))) })
}

var (
	pemBlock = regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]+-----.*?-----END `)
	pemLine  = regexp.MustCompile(`[A-Za-z0-9+/]{16,}=*`)
)

// otherForms returns the lines of a key, which a file may indent, or the password that a URL has escaped.
func otherForms(value string) []string {
	if blocks := pemBlock.FindAllString(value, -1); blocks != nil {
		return pemLine.FindAllString(strings.ReplaceAll(strings.Join(blocks, "\n"), `\n`, "\n"), -1)
	}
	if plain, err := url.PathUnescape(value); err == nil && len(plain) >= shortWord {
		return []string{plain}
	}
	return nil
}

func inBase64(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '/' <= b && b <= '9' || b == '+' || b == '-' || b == '_'
}

// nextBase64 finds a word that has a secret value among the bytes that it encodes, as basic authentication and a whole
// file have. The copy's value is all of those bytes.
func (s *Set) nextBase64(text string, from int) (int, Copy) {
	for end := 0; from < len(text); from = end + 1 {
		for end = from; end < len(text) && inBase64(text[end]); {
			end++
		}
		word := text[from:end]
		if len(word) < 6 || !strings.ContainsFunc(word[1:], unicode.IsUpper) || !strings.ContainsFunc(word, unicode.IsLower) {
			continue // Decoding every name and time would be slow.
		}
		standard := strings.ReplaceAll(strings.ReplaceAll(word, "-", "+"), "_", "/")
		// Something may be joined to its start, such as a path or the letter of an escape.
		for skip := range 4 {
			data, _ := base64.RawStdEncoding.DecodeString(standard[skip:]) // It gives what comes before an odd last character.
			if inner, found := s.firstIn(string(data)); found {
				encode := func(v string) string { return word[:skip] + base64.StdEncoding.EncodeToString([]byte(v)) }
				return from, Copy{text[from : len(text)-len(strings.TrimLeft(text[end:], "="))], string(data), encode, inner.Label}
			}
		}
	}
	return -1, Copy{}
}

// firstIn finds a copy in decoded bytes. Those that are no text may have a short value by chance.
func (s *Set) firstIn(decoded string) (Copy, bool) {
	for _, next := range []func(string, int) (int, Copy){s.nextCopy, s.nextBase64} {
		for at, c := next(decoded, 0); at >= 0; at, c = next(decoded, at+len(c.Text)) {
			if !c.IsShort() || utf8.ValidString(decoded) {
				return c, true
			}
		}
	}
	return Copy{}, false
}
