// Package secret tells a setting that holds a secret from an ordinary one, by its name and the form of its value.
package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Hidden is stored in place of a secret parameter.
const Hidden = "[secret]"

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	separator = regexp.MustCompile(`[^a-z]+`)

	// These go by a name in lower case, with a space between its words.
	secretName = regexp.MustCompile(`passw|passphrase|passcode|secret|token|credential|authorization|(pass|pwd|key)\b|\b(pw|psk|keys|auth|creds?|pin|pat|salt|pepper|bearer|cookie|hmac)\b`)
	// aboutSecret is a setting that says where a secret is or how it is used, or a key that only names something.
	aboutSecret = regexp.MustCompile(`\b(names?|namespaces?|files?|paths?|dirs?|refs?|selector|labels?|prefix|suffix|mode|type|method|ttl|timeout|interval|` +
		`duration|period|length|count|image|audience|issuer|bypass)$|\b(label|annotation|topology|taint|cert|election|lock|sort|map) keys?$`)

	absolutePath = regexp.MustCompile(`^(/[a-z0-9._-]+){2,}$`)
	// inAddress is the password of a URL, or of a data source name such as user:password@tcp(host).
	inAddress = regexp.MustCompile(`(?:://[^/:@\s]*|^\w+):([^/\s]\S*)@[^@\s]+(?:\s|$)`)
	// inPairs finds the pairs of a query, a connection string, a list of flags or JSON.
	inPairs = regexp.MustCompile(`([\w.-]+)"?\s*(?:=|: |":)\s*(?:"([^"]+)"|'([^']+)'|([^\s&;,"'}]+))`)
	opaque  = regexp.MustCompile(`^[\w+!@#$%^&*~-]{12,}={0,2}$`)
)

// Named reports whether a variable, flag, key or parameter is named like a secret.
func Named(name string) bool {
	words := strings.TrimSpace(separator.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(name, "$1 $2")), " "))
	return secretName.MatchString(words) && !aboutSecret.MatchString(words)
}

// IsSwitch reports whether a value only turns something on or off.
func IsSwitch(value string) bool {
	return slices.Contains([]string{"", "true", "false", "null", "none", "enabled", "disabled"}, strings.ToLower(strings.TrimSpace(value)))
}

// In returns the secrets in a setting: its whole value, the passwords inside that, or nothing.
func In(name, value string) (secrets []string) {
	if isSecret(name, value) || looksGenerated(value) {
		secrets = append(secrets, value)
	}
	for _, match := range inAddress.FindAllStringSubmatch(value, -1) {
		if !strings.Contains(match[0], "@sha256:") { // an image, by tag and digest
			secrets = append(secrets, match[1])
		}
	}
	for _, match := range inPairs.FindAllStringSubmatch(value, -1) {
		if inner := match[2] + match[3] + match[4]; isSecret(match[1], inner) {
			secrets = append(secrets, inner)
		}
	}
	return secrets
}

func isSecret(name, value string) bool {
	return Named(name) && !IsSwitch(value) && !absolutePath.MatchString(value)
}

// looksGenerated catches a password under a name that does not give it away.
func looksGenerated(value string) bool {
	has := func(low, high rune) bool {
		return strings.ContainsFunc(value, func(r rune) bool { return low <= r && r <= high })
	}
	return opaque.MatchString(value) && has('a', 'z') && has('A', 'Z') && has('0', '9')
}
