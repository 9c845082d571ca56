package flat

import (
	"regexp"
	"strings"

	"github.com/reconbench/reconbench/internal/history"
)

var (
	// Names often hold only one end of a UID.
	uid = regexp.MustCompile(`\b[0-9a-f]{8}(-[0-9a-f]{4}){1,3}(-[0-9a-f]{1,12})?\b|\b([0-9a-f]{1,8}-)?([0-9a-f]{4}-){1,3}[0-9a-f]{12}\b`)
	// A port of the machine's own address is chosen for each trial. That of a Pod or a Service is not.
	address = regexp.MustCompile(`\b(127\.0\.0\.1|localhost):\d+|\b(127\.\d{1,3}|10\.(9[678]|244))(\.\d{1,3}){2}\b`)
	digest  = regexp.MustCompile(`\[secret [0-9a-f]+\]`)
	// The second and third forms are in the alphabet of Kubernetes' random names and template hashes.
	hash = regexp.MustCompile(`\[secret [0-9a-f]+\]|\b[0-9a-f]{8,}\b|-[bcdfghjklmnpqrstvwxz2456789]{5,10}\b|^[bcdfghjklmnpqrstvwxz2456789]{8,10}$`)
)

// WithoutIDs masks times, UIDs, loopback addresses and those of a Pod network.
func WithoutIDs(text string) string {
	return address.ReplaceAllString(history.WithoutTimes(uid.ReplaceAllString(text, "<uid>")), "<address>")
}

// WithoutHashes masks hashes and random suffixes, but not the digests of secret values.
func WithoutHashes(text string) string { return hash.ReplaceAllStringFunc(text, maskHash) }

// HasDigest reports whether a history has put a digest in place of a secret value in the text.
func HasDigest(text string) bool { return digest.MatchString(text) }

// WithoutDigests masks those digests.
func WithoutDigests(text string) string { return digest.ReplaceAllString(text, "[secret]") }

func maskHash(found string) string {
	isNumber := strings.Trim(found, "-0123456789") == ""
	switch {
	case digest.MatchString(found), found == "-https", isNumber && found[0] != '-' && len(found) < 16:
		return found
	case found[0] == '-':
		return "-<hash>"
	}
	return "<hash>"
}
