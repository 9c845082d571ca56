package spec

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/expr"
)

const defaultTimeout = time.Minute

type workloadFile struct {
	Format       int               `yaml:"format"`
	Extends      *yamlfile.Node    `yaml:"extends"`
	Name         string            `yaml:"name"`
	Seed         *yamlfile.Node    `yaml:"seed"`
	Question     string            `yaml:"question"`
	Params       []*yamlfile.Named `yaml:"params"`
	Namespaces   []string          `yaml:"namespaces"`
	Timeout      time.Duration     `yaml:"timeout"`
	QuietTimeout time.Duration     `yaml:"quietTimeout"`
	Linger       *time.Duration    `yaml:"linger"`
	FailOn       []string          `yaml:"failOn"`
	CRDs         []string          `yaml:"crds"`
	Objects      []*Set            `yaml:"objects"`
	Routines     []*yamlfile.Named `yaml:"routines"`
	Phases       []*yamlfile.Node  `yaml:"phases,required"`
}

type phaseFile struct {
	Name    string         `yaml:"name,required"`
	Timeout time.Duration  `yaml:"timeout"`
	Steps   *yamlfile.Node `yaml:"steps"`
	Entries *yamlfile.Node `yaml:"entries"`
}

// loader holds what the parts of a file need to know of each other, and the first mistake in any of them.
type loader struct {
	*Spec
	env      *expr.Env
	routines []*yamlfile.Named
	running  []string // the routines being expanded
	steps    int
	err      error
}

// Load reads a built-in workload or a file, and overrides its parameters.
func Load(nameOrFile string, overrides map[string]string) (*Spec, error) {
	root, err := read(nameOrFile)
	if err != nil {
		return nil, err
	}
	base := filepath.Base(nameOrFile)
	return load(root, strings.TrimSuffix(base, filepath.Ext(base)), overrides)
}

func load(root *yamlfile.Node, name string, overrides map[string]string) (*Spec, error) {
	l := &loader{Spec: &Spec{Name: name, Seed: 1, Params: map[string]string{}, Values: map[string]any{}}}
	if l.readParams(root.Get("params"), overrides); l.err != nil {
		return nil, l.err
	}
	l.env = expr.NewEnv(l.Values)
	for name, value := range l.Values {
		l.Params[name] = expr.Format(value)
	}
	if objects := root.Get("objects"); objects != nil && len(objects.Items) > maxSets {
		return nil, objects.Errorf("objects is over the limit of %d entries", maxSets)
	}
	file := workloadFile{Timeout: defaultTimeout}
	if !l.decode(root, &file) {
		return nil, l.err
	}
	l.readSettings(root, file)
	l.readCRDs(root.Get("crds"), file.CRDs)
	l.Sets, l.routines = file.Objects, file.Routines
	for _, set := range l.Sets {
		l.readSet(set)
	}
	l.InferRules(l.CRDs)
	if len(file.Phases) == 0 {
		l.failf(root.Get("phases"), "a workload needs at least one phase")
	}
	for _, n := range file.Phases {
		l.readPhase(n, file.Timeout)
	}
	return l.Spec, l.err
}

func (l *loader) readSettings(root *yamlfile.Node, file workloadFile) {
	l.Question, l.QuietTimeout, l.Linger = strings.TrimSpace(file.Question), file.QuietTimeout, file.Linger
	l.FailOn, l.Namespaces = file.FailOn, file.Namespaces
	within(l, root, "timeout", file.Timeout, time.Millisecond, MaxDuration)
	within(l, root, "quietTimeout", l.QuietTimeout, time.Millisecond, MaxDuration)
	if l.Linger != nil {
		within(l, root, "linger", *l.Linger, 0, MaxDuration)
	}
	// A file that extends another keeps its own name.
	if n := root.Get("name"); n != nil && n.File == root.File {
		if l.Name = file.Name; l.Name == "" || strings.ContainsFunc(l.Name, unicode.IsControl) {
			l.failf(n, "name must be one line of text")
		}
	}
	if seed := "1"; l.decode(file.Seed, &seed) {
		var err error
		if l.Seed, err = strconv.ParseUint(seed, 10, 64); err != nil {
			l.failf(file.Seed, "seed must be a whole number from 0 to %d, not %.80q", uint64(math.MaxUint64), seed)
		}
	}
	for i, name := range l.FailOn {
		if valid := []string{"violation", "panic", "loop"}; !slices.Contains(valid, name) {
			l.failf(root.Get("failOn").Items[i], "%w", yamlfile.Unknown("value", name, valid))
		}
	}
	for i, name := range l.Namespaces {
		l.checkLabel(root.Get("namespaces").Items[i], name)
	}
	if len(l.Namespaces) == 0 {
		l.Namespaces = []string{"default"}
	}
}

func (l *loader) readPhase(n *yamlfile.Node, timeout time.Duration) {
	file := phaseFile{Timeout: timeout}
	if !l.decode(n, &file) {
		return
	}
	l.checkLabel(n, file.Name)
	within(l, n, "timeout", file.Timeout, time.Millisecond, MaxDuration)
	phase := Phase{Name: file.Name, Timeout: file.Timeout}
	switch {
	case phase.Name == "all" || slices.ContainsFunc(l.Phases, func(p Phase) bool { return p.Name == phase.Name }):
		l.failf(n, "the name %q is taken: each phase needs its own, and `all` stands for the whole trial", phase.Name)
	case file.Entries != nil && file.Steps != nil:
		l.failf(n, "a phase has steps or entries, but not both")
	case file.Entries != nil:
		phase.Entries = l.readEntries(file.Entries)
	case file.Steps == nil:
		phase.Steps = l.expand(n, file.Name, false)
	default:
		phase.Steps = l.readSteps(file.Steps, false)
	}
	l.Phases = append(l.Phases, phase)
}

// check keeps the first mistake, and reports whether there has been none.
func (l *loader) check(err error) bool {
	l.err = cmp.Or(l.err, err)
	return l.err == nil
}

func (l *loader) failf(n *yamlfile.Node, format string, args ...any) {
	l.check(n.Errorf(format, args...))
}

// decode fills in the parameters of each setting, and reports whether there has been no mistake.
func (l *loader) decode(n *yamlfile.Node, target any) bool {
	substitute := func(n *yamlfile.Node) (string, error) {
		t := expr.NewTemplate(n)
		if err := l.env.Template(t); err != nil {
			return "", err
		}
		return t.Text(&expr.Scope{})
	}
	return l.err == nil && l.check(yamlfile.Decoder(substitute).Decode(n, target))
}

// within checks a setting, if the file gives it.
func within[T cmp.Ordered](l *loader, parent *yamlfile.Node, key string, value, least, most T) {
	if n := parent.Get(key); n != nil && (value < least || value > most) {
		l.failf(n, "%s must be from %s to %s, not %v", key, expr.Format(least), expr.Format(most), value)
	}
}

// find returns an entry that the file defines elsewhere, or nil.
func find[T yamlfile.Entry](l *loader, at *yamlfile.Node, what, name string, entries []T) T {
	found, err := yamlfile.Find(at, what, name, entries)
	l.check(err)
	return found
}

// checkLabel takes a name that becomes part of a metric's or a file's name.
func (l *loader) checkLabel(n *yamlfile.Node, name string) {
	if len(validation.IsDNS1123Label(name)) > 0 {
		l.failf(n, "the name %.80q must be at most 63 lower-case letters, digits and inner dashes", name)
	}
}
