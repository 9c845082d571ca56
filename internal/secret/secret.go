// Package secret decides what is secret, and finds it again in what is about to be written to a file.
//
// [In] judges one setting by its name and the form of its value, and [Public] clears what the project publishes. A [Set]
// applies both to whole objects, and replaces each copy of what it has found: by a digest in a history, by a name in a
// log, and by one of [StandIns] in a saved workload.
package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Hidden is stored in place of a secret parameter.
const Hidden = "[secret]"

// Placeholder stands for a value that init must not copy.
const Placeholder = "placeholder"

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	separator = regexp.MustCompile(`[^a-z]+`)

	// These go by a name in lower case, with a space between its words.
	secretName = regexp.MustCompile(`passw|passphrase|passcode|secret|token|credential|authorization|(pass|pwd|key)\b|` +
		`\b(pw|psk|keys|auth|creds?|pin|pat|jwt|dsn|salt|pepper|bearer|cookie|hmac|webhook url)\b`)
	// aboutSecret is a setting that says where a secret is or how it is used, or a key that only names something.
	aboutSecret = regexp.MustCompile(`\b(names?|namespaces?|files?|paths?|dirs?|refs?|selector|labels?|prefix|suffix|mode|type|method|store|backend|provider|` +
		`ttl|timeout|interval|duration|period|length|count|image|audience|issuer|bypass|pull secrets?)$|\b(label|annotation|topology|taint|cert|election|lock|sort|map) keys?$`)
	// mayBeNumber is a name under which a number is the secret itself, and not a port, a limit or a time.
	mayBeNumber = regexp.MustCompile(`(password|passwd|passcode|pass|pwd|pw|pin|secret|token|key)$`)
	number      = regexp.MustCompile(`^[\d.]+(ms|s|m|h)?$`)

	absolutePath = regexp.MustCompile(`^(/[a-z0-9._-]+){2,}$`)
	variable     = regexp.MustCompile(`^\$[({][\w.]+[)}]?$`)
	// inAddress is the password of a URL or of a data source name such as user:password@tcp(host), or a token that
	// stands in a URL in place of the user.
	inAddress = regexp.MustCompile(`(?:://[^/:@\s]*|^\w+):([^/\s]\S*)@[^@\s]+|://([^/:@\s]{16,})@`)
	// notPassword is a port before a path, or an image's tag before its digest.
	notPassword = regexp.MustCompile(`^[^@]*:\d+/|@sha256:`)
	// inPairs finds the pairs of a query, a connection string, a list of flags, JSON or YAML.
	inPairs = regexp.MustCompile(`([\w.-]+)"?\s*(?:=|: |":)\s*(?:"([^"]+)"|'([^']+)'|([^\s&;,"'}]+))`)
	// afterWord finds a password with no sign before it: in a line of configuration, a script, a header or XML.
	afterWord = regexp.MustCompile(`(?im)(?:(?:^[ \t]*|--)[\w.-]*(?:pass|password|token) +|\bbearer +|<[\w-]*(?:password|secret|token)>)([^\s<=:"'-][^\s<"']*)`)
	opaque    = regexp.MustCompile(`^[\w+!@#$%^&*~-]{12,}={0,2}$`)
)

// isNamedSecret reports whether a variable, flag, key or parameter is named like a secret, and has a value that may be one.
func isNamedSecret(name, value string) bool {
	words := strings.TrimSpace(separator.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(name, "$1 $2")), " "))
	if isPlain(value) {
		return number.MatchString(value) && mayBeNumber.MatchString(words)
	}
	return secretName.MatchString(words) && !aboutSecret.MatchString(words)
}

// isPlain reports whether a value is a switch, a number or a path, which any log is full of, or only refers to a variable.
func isPlain(value string) bool {
	value = strings.TrimSpace(value)
	return slices.Contains([]string{"", "true", "false", "yes", "no", "on", "off", "null", "none", "enabled", "disabled", "password", Placeholder}, strings.ToLower(value)) ||
		number.MatchString(value) || absolutePath.MatchString(value) || variable.MatchString(value)
}

// In returns the secrets in a setting: its whole value and then the passwords inside that, or nothing.
func In(name, value string) []string {
	if inner := inside(value); len(inner) > 0 || isNamedSecret(name, value) || looksGenerated(value) {
		return append([]string{value}, inner...)
	}
	return nil
}

func inside(value string) (secrets []string) {
	if !strings.ContainsAny(strings.TrimRight(value, "="), ":= >") {
		return nil // The searches are slow on a long key.
	}
	for _, match := range afterWord.FindAllStringSubmatch(value, -1) {
		if !isPlain(match[1]) {
			secrets = append(secrets, match[1])
		}
	}
	for _, match := range inAddress.FindAllStringSubmatch(value, -1) {
		if !notPassword.MatchString(match[0]) && isNamedSecret("password", match[1]+match[2]) {
			secrets = append(secrets, match[1]+match[2])
		}
	}
	for _, match := range inPairs.FindAllStringSubmatch(value, -1) {
		inner := match[2] + match[3] + match[4]
		if isNamedSecret(match[1], inner) {
			secrets = append(secrets, inner)
		}
		secrets = append(secrets, inside(inner)...)
	}
	return secrets
}

// Argument splits a word of a command line into the flag that it is the value of, if any, and that value.
func Argument(words []string, i int) (flag, value string) {
	if name, value, joined := strings.Cut(words[i], "="); joined && !strings.ContainsAny(name, " :/") && (i == 0 || !takes(words[i-1], words[i])) {
		return name, value
	}
	if i > 0 && takes(words[i-1], words[i]) {
		return words[i-1], words[i]
	}
	return "", words[i]
}

func takes(flag, word string) bool {
	return strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") && !strings.HasPrefix(word, "-")
}

// looksGenerated catches a password under a name that does not give it away.
func looksGenerated(value string) bool {
	has := func(low, high rune) bool {
		return strings.ContainsFunc(value, func(r rune) bool { return low <= r && r <= high })
	}
	return opaque.MatchString(value) && has('a', 'z') && has('A', 'Z') && has('0', '9')
}
