// Package symptom finds, in a subject's log, the signs that it wants something which only a real cluster has.
package symptom

import (
	"bytes"
	"regexp"
	"slices"
)

var (
	// networkFailures are how Go, gRPC and the C library say that a peer is not there.
	networkFailures = []string{
		"connection refused", "connection timed out", "i/o timeout", "deadline exceeded", "no route to host", "network is unreachable",
		"no such host", "server misbehaving", "failure in name resolution", "name or service not known", "produced zero addresses",
	}
	// clusterPeers match the addresses of Pods, Services and load balancers (127.64.0.0 to 127.129.255.255), full names in the cluster's DNS,
	// and lookups of a bare Service name.
	clusterPeers = []*regexp.Regexp{
		regexp.MustCompile(`\b(127\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-9])\.\d+\.\d+(?::\d+)?)`),
		regexp.MustCompile(`([a-z0-9][-a-z0-9_.\[\]$]*\.svc(?:\.cluster\.local)?(?::\d+)?)(?:[^-a-z0-9]|$)`),
		regexp.MustCompile(`lookup ([a-z][-a-z0-9]*(?:\.default)?|[a-z][-a-z0-9]*-\d+\.[-a-z0-9]+(?:\.default)?)(?: on |: )`),
	}
	// An older release's log has a variable's name in place of its value, which may be a namespace's.
	variable = regexp.MustCompile(`\[\$\w+\]`)
)

// Dialed returns the first Pod or Service that the subject failed to reach, or "".
func Dialed(log []byte) string {
	for line := range bytes.Lines(log) {
		lower := bytes.ToLower(line)
		failed := slices.ContainsFunc(networkFailures, func(failure string) bool { return bytes.Contains(lower, []byte(failure)) })
		// The apiserver's failure to call a webhook names a Service too.
		if !failed || bytes.Contains(lower, []byte("calling webhook")) || bytes.Contains(lower, []byte("conversion webhook")) {
			continue
		}
		line = variable.ReplaceAll(line, []byte("[$$]"))
		for _, peer := range clusterPeers {
			if match := peer.FindSubmatch(line); match != nil {
				return string(bytes.ReplaceAll(match[1], []byte("[$]"), []byte("*")))
			}
		}
	}
	return ""
}
