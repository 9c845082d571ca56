package pod

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/cmd/reconbench/internal/scaffold/source"
)

// readArgs adapts the container's arguments, and adds the flags that a trial needs besides.
func (c *converter) readArgs() {
	words := c.commandLine()
	var tail []string
	if i := slices.Index(words, "--"); i >= 0 {
		words, tail = words[:i], words[i:]
	}
	flags := c.Program.Flags(words)
	for i := 0; i < len(words); i++ {
		if !strings.HasPrefix(words[i], "-") {
			c.Args = append(c.Args, c.relocate(words[i]))
			continue
		}
		written, value, joined := strings.Cut(words[i], "=")
		name := strings.TrimLeft(written, "-")
		valueType := flags[name].Type
		delete(flags, name)
		switch {
		case joined:
			c.Args = append(c.Args, written+"="+c.adapt(name, valueType, value))
		case valueType != source.Bool && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") && !c.Program.IsSubcommand(words[i+1]):
			i++
			c.Args = append(c.Args, written, c.adapt(name, valueType, words[i]))
		case c.adapt(name, source.Bool, "true") == "false":
			c.Args = append(c.Args, written+"=false")
		default:
			c.Args = append(c.Args, written)
		}
	}
	c.addFlags(flags)
	c.Args = append(c.Args, tail...)
}

// addFlags takes the flags that the deployment leaves at their defaults.
func (c *converter) addFlags(flags map[string]source.Flag) {
	names := slices.Sorted(maps.Keys(flags))
	for _, r := range rules {
		i := slices.IndexFunc(names, func(name string) bool { return r.matches(name, flags[name].Type) })
		if i >= 0 && c.wanted(r) && !c.Controls[r.controls[0]] {
			c.Args = append(c.Args, "--"+names[i]+"="+c.adapt(names[i], flags[names[i]].Type, flags[names[i]].Default))
		}
	}
	for _, name := range names {
		flag := flags[name]
		if flag.Type != source.String || slices.ContainsFunc(rules, func(r rule) bool { return r.matches(name, flag.Type) }) {
			continue
		}
		if value := c.adapt(name, flag.Type, flag.Default); value != flag.Default {
			c.Args = append(c.Args, "--"+name+"="+value)
		}
	}
}

var (
	shell   = regexp.MustCompile(`^(ba|a|da)?sh$`)
	wrapper = regexp.MustCompile(`^(tini|dumb-init|exec|--)$`)
)

// commandLine returns the words after the program's name.
func (c *converter) commandLine() []string {
	words := slices.Concat(c.Container.Command, c.Container.Args)
	for i, word := range words {
		words[i] = expand(word, c.Env)
	}
	if len(words) > 2 && shell.MatchString(path.Base(words[0])) && strings.HasSuffix(words[1], "c") {
		words = c.scriptWords(words[2])
	}
	for len(words) > 0 && wrapper.MatchString(path.Base(words[0])) {
		words = words[1:]
	}
	// With no command, the image's entry point is the program, unless the arguments start with a path.
	if len(words) > 0 && (len(c.Container.Command) > 0 || path.IsAbs(words[0]) && c.mountOf(words[0]) == nil) {
		words = words[1:]
	}
	if !slices.ContainsFunc(words, c.Program.IsSubcommand) && (len(words) == 0 || strings.HasPrefix(words[0], "-")) {
		words = append(c.Program.Subcommand(), words...)
	}
	return words
}

// scriptWords reads a script that is one plain command.
func (c *converter) scriptWords(script string) []string {
	script = strings.TrimSpace(strings.ReplaceAll(script, "\\\n", " "))
	if strings.ContainsAny(script, "\n;&|<>$`'\"\\") {
		c.note("A shell script starts the container %s, so its arguments are left out. Add those that matter to run.", c.Container.Name)
		return nil
	}
	return strings.Fields(script)
}
