package symptom

import (
	"bytes"
	"path"
	"regexp"
	"strings"
)

// Panic is a panic as a log shows it.
type Panic struct {
	// Message is empty if there was none. Frame is the innermost function of the subject's own, with its file and line.
	Message, Frame string
	Recovered      bool
}

var (
	fatal = regexp.MustCompile(`(?m)^(?:panic|fatal error): .*`)
	// recovered matches what apimachinery and controller-runtime log, now and before they had structured logs.
	recovered = regexp.MustCompile(`Observed a panic.*?(?:"panic": ?|panic=)"((?:[^"\\]|\\.)*)"|Observed a panic[^:\n]*: ([^\n]*)|Observed a panic`)
	frame     = regexp.MustCompile(`(?m)^(\S+?)(?:\([^()]*\))?\n\s+(\S+\.go:\d+)`)
)

// FindPanic prefers a panic that ended the process. module is the subject's own.
func FindPanic(log []byte, module string) Panic {
	if !bytes.Contains(log, []byte("panic")) && !bytes.Contains(log, []byte("fatal error")) {
		return Panic{}
	}
	if at := fatal.FindIndex(log); at != nil {
		return Panic{Message: quote(string(log[at[0]:at[1]])), Frame: ownFrame(log[at[1]:], module)}
	}
	at := recovered.FindIndex(log)
	if at == nil {
		return Panic{}
	}
	message := string(bytes.Join(recovered.FindSubmatch(log[at[0]:])[1:], nil))
	return Panic{Message: quote(strings.TrimSuffix("panic: "+message, ": ")), Frame: ownFrame(log[at[1]:], module), Recovered: true}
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
