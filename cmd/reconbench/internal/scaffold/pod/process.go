// Package pod turns the container that runs an operator in a cluster into a process that runs it here: the same
// arguments, environment and files, with its servers on loopback.
package pod

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/source"
)

// Input is how an operator is deployed. Only Program is required.
type Input struct {
	Program *source.Program
	// Name is that of the Deployment, and Container is one of Template's.
	Name      string
	Template  corev1.PodTemplateSpec
	Container corev1.Container
	// Data has the content of the deployment's ConfigMaps and Secrets.
	Data map[Ref]map[string]string
	// Webhooks says that the apiserver will call the operator.
	Webhooks bool
}

// Ref names a ConfigMap or a Secret.
type Ref struct{ Kind, Name string }

// Process is how to run the operator. Args and the values of Env and Files are a subject's templates.
type Process struct {
	Args       []string
	Env, Files map[string]string
	// Controls has what the arguments, environment and files set.
	Controls map[Setting]bool
	// CertSecrets are the mounted Secrets that the trial's certificate stands in for.
	CertSecrets []string
	// Watched is the list of namespaces that it is told to watch. In it, OwnNamespace stands for the one it runs in.
	Watched []string
	Notes   []string
}

// OwnNamespace is a member of [Process.Watched].
const OwnNamespace = "__reconbench_Namespace__"

type converter struct {
	Input
	Process
	mounts []*mount
}

// Convert works out the process.
func Convert(in Input) Process {
	c := &converter{Input: in, Process: Process{Env: map[string]string{}, Files: map[string]string{}, Controls: map[Setting]bool{}}}
	c.readEnv()
	c.readMounts()
	c.readArgs()
	c.adaptEnv()
	c.writeFiles()
	c.addVariables()
	c.reportMounts()
	for i, arg := range c.Args {
		c.Args[i] = asTemplate(arg)
	}
	for _, texts := range []map[string]string{c.Env, c.Files} {
		for name, text := range texts {
			texts[name] = asTemplate(text)
		}
	}
	return c.Process
}

func (c *converter) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// variable marks the place of a template variable in the project's text. Until asTemplate, the mark is a plain word
// that YAML and JSON leave alone.
func variable(name string) string { return "__reconbench_" + name + "__" }

// special matches a mark with a brace that may stand before it, and braces that would open an action.
var special = regexp.MustCompile(`(\{*)__reconbench_([A-Za-z]+)__|\{\{+`)

// asTemplate returns the template that gives the text, with its variables filled in.
func asTemplate(text string) string {
	return special.ReplaceAllStringFunc(text, func(match string) string {
		rest := strings.TrimLeft(match, "{")
		var out string
		if braces := match[:len(match)-len(rest)]; braces != "" {
			out = `{{"` + braces + `"}}`
		}
		if rest != "" {
			out += "{{." + special.FindStringSubmatch(rest)[2] + "}}"
		}
		return out
	})
}
