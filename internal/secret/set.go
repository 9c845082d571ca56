package secret

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// shortWord is the length from which a value is looked for as any word. Below it, it must stand where a value would.
	shortWord = 4
	// distinct is the length from which a value is looked for inside other words too.
	distinct = 8
)

// Set holds secret values, and finds their copies. The zero value is ready, and it is safe for concurrent use.
type Set struct {
	Public *Public

	mu sync.Mutex
	// copies goes by their first bytes, longest first, so that a search costs the same however many there are.
	copies map[string][]Copy
	// starts has the bytes that a copy begins with, which spares most look-ups.
	starts [256]bool
	// names are those of objects. words are theirs, and those of the ordinary settings that were given.
	names, words map[string]bool
	judged       map[setting]bool
}

// Copy is a secret value as a text may hold it.
type Copy struct {
	// Text is Encode(Value).
	Text, Value string
	Encode      func(string) string
	// Label says where the value came from, if that is a setting of the subject's.
	Label string
}

// IsShort reports whether the text may well be there by chance.
func (c Copy) IsShort() bool { return len(c.Text) < distinct }

// isAt reports whether a place in a text has the copy.
func (c Copy) isAt(text string, at int) bool {
	return strings.HasPrefix(text[at:], c.Text) && (!c.IsShort() || standsAlone(text, at, at+len(c.Text))) &&
		(len(c.Text) >= shortWord || beforeValue.MatchString(text[max(0, at-2):at]))
}

func (s *Set) lock() (unlock func()) {
	if s.mu.Lock(); s.copies == nil {
		s.copies, s.names, s.words, s.judged = map[string][]Copy{}, map[string]bool{}, map[string]bool{}, map[setting]bool{}
	}
	return s.mu.Unlock
}

// Add makes a value secret, even one that is published. The label may be empty.
func (s *Set) Add(value, label string) {
	defer s.lock()()
	s.add(value, label)
}

func (s *Set) add(value, label string) {
	trimmed := strings.TrimSpace(value)
	if len(trimmed) < shortWord && isPlain(trimmed) {
		return
	}
	for _, value := range slices.Compact(append([]string{value, trimmed}, otherForms(value)...)) {
		for _, encode := range encodingsOf(value) {
			c := Copy{encode(value), value, encode, label}
			start := c.Text[:min(len(c.Text), shortWord)]
			list := s.copies[start]
			if at, known := slices.BinarySearchFunc(list, c, longestFirst); known {
				list[at].Label = cmp.Or(label, list[at].Label)
			} else {
				s.copies[start], s.starts[start[0]] = slices.Insert(list, at, c), true
			}
		}
	}
}

func longestFirst(a, b Copy) int {
	return cmp.Or(len(b.Text)-len(a.Text), strings.Compare(a.Text, b.Text))
}

// AddName keeps an object's name from being replaced, since fields refer to it.
func (s *Set) AddName(name string) {
	defer s.lock()()
	s.names[name] = true
	s.addWords(name)
}

func (s *Set) addWords(text string) {
	for word := range strings.FieldsFuncSeq(text, outsideWord) {
		s.words[word] = true
	}
}

// origin is where a setting stands.
type origin int

const (
	inField origin = iota
	inGivenSecret
	inWrittenSecret
)

type setting struct {
	origin
	name, value string
}

// AddGiven learns the secrets of an object that the user wrote, or of a patch: the values of a Secret, and the passwords
// in any field.
func (s *Set) AddGiven(object map[string]any) {
	if IsSecret(object) {
		s.addData(inGivenSecret, object)
		object = map[string]any{"metadata": object["metadata"]}
	}
	Rewrite("", object, func(name, text string) string {
		var inner map[string]any
		if strings.HasPrefix(text, "{") && json.Unmarshal([]byte(text), &inner) == nil {
			s.AddGiven(inner) // such as the copy that kubectl apply keeps
		}
		if !identifies(name, text) {
			s.judge(setting{inField, name, text})
		}
		return text
	})
}

// AddVariables learns those of a mapping's values that are secret, or that a secret value was made from.
func (s *Set) AddVariables(variables any) {
	Rewrite("vars", variables, func(name, text string) string {
		if s.judge(setting{inField, name, text}); s.isPart(text) {
			s.judge(setting{inGivenSecret, name, text})
		}
		return text
	})
}

// AddWritten learns the values of a Secret that is seen in the cluster.
func (s *Set) AddWritten(object map[string]any) { s.addData(inWrittenSecret, object) }

// AddWrittenValue is AddWritten for a value whose key is not known.
func (s *Set) AddWrittenValue(value string) { s.judge(setting{inWrittenSecret, "", value}) }

func (s *Set) addData(from origin, object map[string]any) {
	for _, field := range []string{"data", "stringData"} {
		for key, value := range Data(object, field) {
			s.judge(setting{from, key, value})
		}
	}
}

var (
	address = regexp.MustCompile(`^\S*(://|@tcp\()\S*\s*$`)
	// expression is the part of a workload's template that is filled in.
	expression  = regexp.MustCompile(`\$\{[^}]*\}`)
	password    = regexp.MustCompile(`(?i)pass|pwd`)
	beforeValue = regexp.MustCompile(`(^|[=:"']|: )$`)
)

// judge is the one place that says which values of an object are secret.
func (s *Set) judge(v setting) {
	defer s.lock()()
	if s.judged[v] {
		return
	}
	s.judged[v] = true
	found, trimmed := inside(v.value), strings.TrimSpace(v.value)
	switch {
	case len(found) > 0 && address.MatchString(v.value): // It must stay an address.
	case isNamedSecret(v.name, trimmed), looksGenerated(trimmed),
		v.origin == inGivenSecret && (len(trimmed) >= distinct || !isPlain(trimmed)),
		v.origin == inWrittenSecret && len(trimmed) >= distinct && !s.isOrdinary(trimmed):
		found = append(found, v.value)
	case v.origin == inField:
		s.addWords(v.value)
	}
	for _, value := range found {
		for _, part := range expression.Split(value, -1) {
			if (len(part) >= shortWord || part == value && v.hasPassword(value)) && part != Placeholder && !s.Public.Has(part) {
				s.add(part, "")
			}
		}
	}
}

// hasPassword tells a password of a few characters from a value such as that of `key: v1`.
func (v setting) hasPassword(value string) bool {
	return password.MatchString(v.name) || strings.Contains(v.value, ":"+value+"@") ||
		slices.ContainsFunc(strings.Split(v.value, "\n"), func(line string) bool { return password.MatchString(line) && strings.Contains(line, value) })
}

// isOrdinary reports whether a value has only words that are known, as has a host's name beside its password. Only one
// side may put it in a Secret, and hiding it there would make the sides differ.
func (s *Set) isOrdinary(value string) bool {
	return !slices.ContainsFunc(strings.FieldsFunc(value, outsideWord), func(word string) bool {
		return !s.words[word] && (s.Public == nil || !s.Public.words[word]) && (len(word) >= distinct || !number.MatchString(word))
	})
}

// Replace puts what with returns in place of each copy of a secret value.
func (s *Set) Replace(text string, with func(Copy) string) string {
	defer s.lock()()
	if s.names[text] {
		return text
	}
	return replaceCopies(replaceCopies(text, s.nextCopy, with), s.nextBase64, with)
}

// replaceCopies takes a function that finds the first copy from a place on, or returns -1.
func replaceCopies(text string, next func(text string, from int) (int, Copy), with func(Copy) string) string {
	var replaced strings.Builder
	done := 0
	for at, c := next(text, 0); at >= 0; at, c = next(text, done) {
		replaced.WriteString(text[done:at] + with(c))
		done = at + len(c.Text)
	}
	return replaced.String() + text[done:]
}

func (s *Set) nextCopy(text string, from int) (int, Copy) {
	for at := from; at < len(text); at++ {
		for size := min(shortWord, len(text)-at); size > 0 && s.starts[text[at]]; size-- {
			for _, c := range s.copies[text[at:at+size]] {
				if c.isAt(text, at) && !s.names[c.Text] {
					return at, c
				}
			}
		}
	}
	return -1, Copy{}
}

// Reveals reports whether a text holds a secret value, or is a part of one.
func (s *Set) Reveals(text string) bool {
	return s.Replace(text, func(Copy) string { return "" }) != text || s.isPart(text)
}

func (s *Set) isPart(text string) bool {
	defer s.lock()()
	for _, copies := range s.copies {
		if len(text) >= distinct && slices.ContainsFunc(copies, func(c Copy) bool { return strings.Contains(c.Text, text) }) {
			return true
		}
	}
	return false
}
