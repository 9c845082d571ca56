// Package symptom finds, in a subject's log, why it did not start and what went wrong in it.
package symptom

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/unserved"
)

const (
	accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"
	ownNamespace  = "a flag or a variable in `env` must give it {{.Namespace}}, if the program has one"
)

// signs are tried in order on each line. A sentence takes the parts that its pattern captures.
var signs = []struct {
	pattern  *regexp.Regexp
	sentence string
}{
	{regexp.MustCompile(`not running in-cluster, please specify LeaderElectionNamespace`),
		"Its leader election needs the file " + accountFolder + "/namespace, which only a Pod has: turn leader election off, or name its namespace"},
	{regexp.MustCompile(`unable to load in-cluster configuration`),
		"It wants the in-cluster configuration, which only a Pod has: pass it {{.Kubeconfig}}, if the program has a flag for that"},
	{regexp.MustCompile(`(` + regexp.QuoteMeta(accountFolder) + `/namespace): no such file`), "It needs the file $1, which only a Pod has: " + ownNamespace},
	{regexp.MustCompile(`(` + regexp.QuoteMeta(accountFolder) + `/[\w.]+): no such file`), "It needs the file $1, which only a Pod has"},
	{regexp.MustCompile(`(/[^\s"]*)/tls\.(?:crt|key): no such file`), "It finds no certificate in $1: pass it {{.CertDir}}"},
	{regexp.MustCompile(`(?:open|stat|lstat) ([^\s"]+): no such file`), "It needs the file $1: write that under `files`, and pass it the path below {{.Files}}. If it is a file of yours, name it in `run` or `env`, so that the sandbox shows it"},
	{regexp.MustCompile(`(?:flag provided but not defined|unknown flag): (-[-\w.]+)`), "It has no flag $1: correct `run`"},
	{regexp.MustCompile(`(?i)\b(secret|configmap)s? \\?"([^"\\]+)\\?" not found`), "It needs the $1 $2: add that under `manifests`, or name it as certSecret if it is for a certificate"},
}

var (
	// A variable's name has an underscore, or follows a word that says what it is.
	variableName = regexp.MustCompile(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b|(?:variable|env|var) \\?["'$]?[A-Z]{3,}\b`)
	unset        = regexp.MustCompile(`(?i)must be (set|specified|provided|defined)|not (set|specified|provided|defined|found)|\b(unset|required|missing|empty|undefined)\b`)

	lostNamespace = regexp.MustCompile(`(?i)(unable|failed|cannot|could not|error).*\b(operator|controller|current|own|pod|system)[ _]?namespace|namespace not found for current environment`)
	lostFile      = regexp.MustCompile(`file does not exist|no such file|for current environment`)
)

var podOnly = regexp.MustCompile(`in-cluster|no such file|file does not exist|permission denied|operation not permitted|for current environment`)

// NeedsPod reports whether a subject that failed to start seems to have wanted a file or a folder of its Pod.
func NeedsPod(log []byte) bool { return podOnly.Match(log) }

// Missing returns a sentence, with no full stop, that names what a subject which failed to start lacks, or "". The
// latest sign counts, since a program logs what it can do without before what it cannot. env is as os.Environ gives it.
func Missing(log []byte, env []string) string {
	for _, line := range slices.Backward(strings.Split(string(log), "\n")) {
		if sentence := missingIn(line, env); sentence != "" {
			return sentence
		}
	}
	return ""
}

func missingIn(line string, env []string) string {
	if kind, found := unserved.InLine(line); found {
		return "The cluster does not serve " + kind.String() + ": add its CRD under `crds`"
	}
	for _, sign := range signs {
		if match := sign.pattern.FindStringSubmatchIndex(line); match != nil {
			return string(sign.pattern.ExpandString(nil, sign.sentence, line, match))
		}
	}
	if name := unsetVariable(line, env); name != "" {
		return "It needs the variable " + name + ": set that under `env`"
	}
	switch {
	case !lostNamespace.MatchString(line):
		return ""
	case lostFile.MatchString(line):
		return "It seems to need the file " + accountFolder + "/namespace, which only a Pod has: " + ownNamespace
	}
	return "It cannot tell its own namespace: " + ownNamespace
}

func unsetVariable(line string, env []string) string {
	if !unset.MatchString(line) {
		return ""
	}
	for _, found := range variableName.FindAllString(line, -1) {
		name := found[strings.LastIndexAny(found, ` "'$`)+1:]
		if !slices.ContainsFunc(env, func(set string) bool { return strings.HasPrefix(set, name+"=") }) {
			return name
		}
	}
	return ""
}
