package symptom

import (
	"bytes"
	"path"
	"regexp"
	"strings"

	"github.com/reconbench/reconbench/bench/result"
)

var (
	fatal = regexp.MustCompile(`(?m)^(?:panic|fatal error): .*`)
	// recovered matches what apimachinery and controller-runtime log, now and before they had structured logs.
	recovered = regexp.MustCompile(`Observed a panic.*?(?:"panic": ?|panic=)"((?:[^"\\]|\\.)*)"|Observed a panic[^:\n]*: ([^\n]*)|Observed a panic`)
	frame     = regexp.MustCompile(`(?m)^(\S+?)(?:\([^()]*\))?\n\s+(\S+\.go:\d+)`)
)

// Crashes returns what ended a trial's subject, if anything did, and then the first panic that it recovered from.
// module is the subject's own. The side, the counts and the log's path are left empty.
func Crashes(t result.Trial, log []byte, module string) []result.Crash {
	// A trial that ran its course with no exit can have a fatal panic only from when the harness stopped the subject.
	if len(t.Exits) > 0 || !t.Conclusive() && !t.Disturbed {
		if at := fatal.FindIndex(log); at != nil {
			return []result.Crash{{Message: quote(string(log[at[0]:at[1]])), Frame: ownFrame(log[at[1]:], module)}}
		}
	}
	var crashes []result.Crash
	if len(t.Exits) > 0 {
		crashes = append(crashes, result.Crash{Message: t.Exits[0].Status, Exited: true})
	}
	if crash, found := Recovered(log, module); found {
		crashes = append(crashes, crash)
	}
	return crashes
}

// IsPanic reports whether a line of a log tells of a panic that the subject recovered from.
func IsPanic(line []byte) bool { return recovered.Match(line) }

// Recovered returns the first such panic.
func Recovered(log []byte, module string) (result.Crash, bool) {
	at := recovered.FindIndex(log)
	if at == nil {
		return result.Crash{}, false
	}
	message := string(bytes.Join(recovered.FindSubmatch(log[at[0]:])[1:], nil))
	return result.Crash{Message: quote(strings.TrimSuffix("panic: "+message, ": ")), Frame: ownFrame(log[at[1]:], module), Recovered: true}, true
}

func ownFrame(stack []byte, module string) string {
	const longestStack = 16 << 10
	text := strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(string(stack[:min(len(stack), longestStack)]))
	for _, match := range frame.FindAllStringSubmatch(text, -1) {
		if strings.HasPrefix(match[1], "main.") || module != "" && strings.HasPrefix(match[1], module) {
			return path.Base(match[1]) + " (" + path.Base(match[2]) + ")"
		}
	}
	return ""
}
