package flat

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/reconbench/reconbench/internal/history"
)

var (
	// Names often hold only one end of a UID.
	uid = regexp.MustCompile(`\b[0-9a-f]{8}(-[0-9a-f]{4}){1,3}(-[0-9a-f]{1,12})?\b|\b([0-9a-f]{1,8}-)?([0-9a-f]{4}-){1,3}[0-9a-f]{12}\b`)
	// A port of the machine's own address is chosen for each trial. That of a Pod or a Service is not.
	address = regexp.MustCompile(`\b(127\.0\.0\.1|localhost):\d+|\b(127\.\d{1,3}|10\.(9[678]|244))(\.\d{1,3}){2}\b`)
	digest  = regexp.MustCompile(`\[secret [0-9a-f]+\]`)
	// An image's digest names its content, and is the same in every trial.
	imageDigest = regexp.MustCompile(`@sha256:[0-9a-f]{64}`)
	// A suffix is in the alphabet of Kubernetes' random names, as some words are too. A hash has fewer letters.
	suffix     = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5,10}\b`)
	hashSuffix = regexp.MustCompile(`^-[bcdf24-9]{6,}$`)
	hash       = regexp.MustCompile(digest.String() + `|` + imageDigest.String() + `|\b[0-9a-f]{8,}\b|` + suffix.String() + `|^[bcdfghjklmnpqrstvwxz2456789]{8,10}$`)
	// A hash may happen to have no letter.
	longNumber = regexp.MustCompile(`\b\d{8,}\b`)
	// keyPrefix is the domain of a key such as app.kubernetes.io/name.
	keyPrefix = regexp.MustCompile(`(?:^|[\[ ,"])[a-z0-9-]+(?:\.[a-z0-9-]+)+/`)
)

// WithoutIDs masks times, UIDs, loopback addresses and those of a Pod network. It drops the prefix that namespaces have
// on an existing cluster.
func WithoutIDs(text, prefix string) string {
	if prefix != "" {
		text = strings.ReplaceAll(text, prefix, "")
	}
	return address.ReplaceAllString(history.WithoutTimes(uid.ReplaceAllString(text, "<uid>")), "<address>")
}

// Words holds the suffixes, such as -pgsql, that are known not to be random.
type Words map[string]bool

// Suffixes returns the parts of a text that may be either words or random.
func Suffixes(text string) []string {
	return slices.DeleteFunc(suffix.FindAllString(text, -1), hashSuffix.MatchString)
}

// WithoutHashes masks hashes and random suffixes, but not the digests of images and of secret values.
func WithoutHashes(text string, words Words) string {
	return hash.ReplaceAllStringFunc(text, func(found string) string {
		isNumber := strings.Trim(found, "0123456789") == "" && len(found) < 16
		switch {
		case found[0] == '[', found[0] == '@', found == "-https", words[found], isNumber:
			return found
		case found[0] == '-':
			return "-<hash>"
		}
		return "<hash>"
	})
}

// Like masks what is generated in a text, but not the suffixes that a pattern spells out.
func Like(text, prefix, pattern string) string {
	words := Words{}
	for _, suffix := range Suffixes(pattern) {
		words[suffix] = true
	}
	return WithoutHashes(WithoutIDs(text, prefix), words)
}

// Matches reports whether a text fits a pattern, in which <uid>, <time>, <address> and <hash> stand for generated parts.
func Matches(text, prefix, pattern string) bool {
	if text == pattern || prefix == "" && !strings.Contains(pattern, "<") {
		return text == pattern
	}
	masked := Like(text, prefix, pattern)
	return masked == pattern || WithoutImageDigests(masked) == pattern || longNumber.ReplaceAllString(masked, "<hash>") == pattern
}

// WithoutImageDigests masks the digests of images.
func WithoutImageDigests(text string) string {
	return imageDigest.ReplaceAllString(text, "@sha256:<hash>")
}

// WithoutName puts <name> for an object's name, in a value or a path, so that like objects have like fields. It leaves
// what only looks like the name: a part of a longer word or number, the domain of a key, and the name of a field.
func WithoutName(text, name string) string {
	if len(name) <= 2 || !strings.Contains(text, name) {
		return text
	}
	var masked strings.Builder
	domains, isWord, end := keyPrefix.FindAllStringIndex(text, -1), strings.IndexFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) < 0, 0
	for piece := range strings.SplitAfterSeq(text, name) {
		end += len(piece)
		rest, found := strings.CutSuffix(piece, name)
		start := end - len(name)
		inDomain := slices.ContainsFunc(domains, func(d []int) bool { return d[0] <= start && end < d[1] })
		if found && !inDomain && !joins(text, start) && !joins(text, end) && (!isWord || !strings.HasSuffix(rest, Step+".")) {
			piece = rest + "<name>"
		}
		masked.WriteString(piece)
	}
	return masked.String()
}

// joins reports whether an index is between two letters or two digits.
func joins(text string, i int) bool {
	if i == 0 || i == len(text) {
		return false
	}
	a, b := rune(text[i-1]), rune(text[i])
	return unicode.IsLower(a) && unicode.IsLower(b) || unicode.IsDigit(a) && unicode.IsDigit(b)
}

// HasDigest reports whether a history has put a digest in place of a secret value in the text.
func HasDigest(text string) bool { return digest.MatchString(text) }

// WithoutDigests masks those digests.
func WithoutDigests(text string) string { return digest.ReplaceAllString(text, "[secret]") }
