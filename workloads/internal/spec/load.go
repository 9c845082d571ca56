package spec

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/reconbench/reconbench/workloads/internal/builtin"
	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

const defaultTimeout = time.Minute

type workloadFile struct {
	Format       int              `yaml:"format"`
	Extends      *yamlfile.Node   `yaml:"extends"`
	Name         string           `yaml:"name"`
	Seed         string           `yaml:"seed"`
	Question     string           `yaml:"question"`
	Params       entries          `yaml:"params"`
	Namespaces   []string         `yaml:"namespaces"`
	CRDs         []*yamlfile.Node `yaml:"crds"`
	Timeout      time.Duration    `yaml:"timeout"`
	QuietTimeout time.Duration    `yaml:"quietTimeout"`
	Linger       time.Duration    `yaml:"linger"`
	FailOn       []string         `yaml:"failOn"`
	Objects      entries          `yaml:"objects"`
	Routines     entries          `yaml:"routines"`
	Phases       []*yamlfile.Node `yaml:"phases,required"`
}

type phaseFile struct {
	Name    string         `yaml:"name,required"`
	Timeout time.Duration  `yaml:"timeout"`
	Steps   *yamlfile.Node `yaml:"steps"`
	Entries *yamlfile.Node `yaml:"entries"`
}

// loader holds what the parts of a file need to know of each other.
type loader struct {
	yamlfile.Decoder
	env      *expr.Env
	sets     map[string]*Set
	envs     map[*Set]setEnvs
	routines entries
	running  []string // the routines being expanded
	size     size
}

// Load reads a built-in workload or a file, and overrides its parameters.
func Load(nameOrFile string, overrides map[string]string) (*Spec, error) {
	root, err := read(nameOrFile, "", builtin.Workloads(), 0)
	if err != nil {
		return nil, err
	}
	base := filepath.Base(nameOrFile)
	return load(root, strings.TrimSuffix(base, filepath.Ext(base)), overrides)
}

func load(root *yamlfile.Node, name string, overrides map[string]string) (*Spec, error) {
	var defaults entries
	if err := root.Get("params").Decode(&defaults); err != nil {
		return nil, err
	}
	params, err := readParams(defaults, overrides)
	if err != nil {
		return nil, err
	}
	l := &loader{sets: map[string]*Set{}, envs: map[*Set]setEnvs{}, size: size{created: map[*Set]int{}}}
	l.Substitute = l.substitute
	if l.env, err = expr.NewEnv(params); err != nil {
		return nil, err
	}
	s := &Spec{Name: name, Seed: 1, Params: map[string]string{}, Values: params}
	for name, value := range params {
		s.Params[name] = expr.Format(value)
	}
	if err := l.fill(s, root); err != nil {
		return nil, err
	}
	return s, nil
}

// substitute fills in the parameters of a setting.
func (l *loader) substitute(n *yamlfile.Node) (string, error) {
	t, err := l.env.Template(n)
	if err != nil {
		return "", err
	}
	return t.Text(&expr.Scope{})
}

func (l *loader) fill(s *Spec, root *yamlfile.Node) error {
	file := workloadFile{Timeout: defaultTimeout}
	err := cmp.Or(l.Decode(root, &file), checkTimeout(root, file.Timeout), within(root, "quietTimeout", file.QuietTimeout, time.Millisecond, maxDuration),
		within(root, "linger", file.Linger, 0, maxDuration))
	if err != nil {
		return err
	}
	if root.Get("linger") != nil {
		s.Linger = &file.Linger
	}
	if err := s.identify(root, file); err != nil {
		return err
	}
	s.QuietTimeout, s.FailOn = file.QuietTimeout, file.FailOn
	for i, name := range s.FailOn {
		if valid := []string{"violation", "panic", "loop"}; !slices.Contains(valid, name) {
			return root.Get("failOn").Items[i].Errorf("%w", yamlfile.Unknown("value", name, valid))
		}
	}
	s.Question, s.Namespaces, l.routines = strings.TrimSpace(file.Question), file.Namespaces, file.Routines
	for i, name := range s.Namespaces {
		if err := checkLabel(root.Get("namespaces").Items[i], name); err != nil {
			return err
		}
	}
	if len(s.Namespaces) == 0 {
		s.Namespaces = []string{"default"}
	}
	if s.CRDs, err = l.readCRDs(file.CRDs); err != nil {
		return err
	}
	if s.Sets, err = l.readSets(file.Objects); err != nil {
		return err
	}
	s.InferRules(s.CRDs)
	if len(file.Phases) == 0 {
		return root.Get("phases").Errorf("a workload needs at least one phase")
	}
	for _, n := range file.Phases {
		phase, err := l.readPhase(n, file.Timeout)
		if err != nil {
			return err
		}
		if err := s.addPhase(n, phase); err != nil {
			return err
		}
	}
	return nil
}

func (s *Spec) addPhase(n *yamlfile.Node, phase Phase) error {
	if phase.Name == "all" || slices.ContainsFunc(s.Phases, func(p Phase) bool { return p.Name == phase.Name }) {
		return n.Errorf("the name %q is taken: each phase needs its own, and `all` stands for the whole trial", phase.Name)
	}
	s.Phases = append(s.Phases, phase)
	return nil
}

// identify reads the name and the seed. A file that extends another keeps its own name.
func (s *Spec) identify(root *yamlfile.Node, file workloadFile) (err error) {
	if n := root.Get("name"); n != nil && n.File == root.File {
		if s.Name = file.Name; s.Name == "" || strings.ContainsFunc(s.Name, unicode.IsControl) {
			return n.Errorf("name must be one line of text")
		}
	}
	if n := root.Get("seed"); n != nil {
		if s.Seed, err = strconv.ParseUint(file.Seed, 10, 64); err != nil {
			return n.Errorf("seed must be a whole number from 0 to %d, not %.80q", uint64(math.MaxUint64), file.Seed)
		}
	}
	return nil
}

func (l *loader) readPhase(n *yamlfile.Node, timeout time.Duration) (Phase, error) {
	file := phaseFile{Timeout: timeout}
	err := cmp.Or(l.Decode(n, &file), checkLabel(n, file.Name), checkTimeout(n, file.Timeout))
	if err != nil {
		return Phase{}, err
	}
	phase := Phase{Name: file.Name, Timeout: file.Timeout}
	switch {
	case file.Entries != nil && file.Steps != nil:
		err = n.Errorf("a phase has steps or entries, but not both")
	case file.Entries != nil:
		phase.Entries, err = l.readEntries(file.Entries)
	case file.Steps == nil:
		phase.Steps, err = l.expand(n, file.Name, false)
	default:
		phase.Steps, err = l.readSteps(file.Steps, false)
	}
	return phase, err
}

func checkTimeout(parent *yamlfile.Node, timeout time.Duration) error {
	return within(parent, "timeout", timeout, time.Millisecond, maxDuration)
}

// within checks a setting, if the file gives it.
func within[T cmp.Ordered](parent *yamlfile.Node, key string, value, least, most T) error {
	if n := parent.Get(key); n != nil && (value < least || value > most) {
		return n.Errorf("%s must be from %s to %s, not %v", key, expr.Format(least), expr.Format(most), value)
	}
	return nil
}

// lookUp finds a name that the file defines elsewhere.
func lookUp[T any](n *yamlfile.Node, what, name string, defined map[string]T) (T, error) {
	found, ok := defined[name]
	if !ok {
		return found, n.Errorf("%w", yamlfile.Unknown(what, name, slices.Collect(maps.Keys(defined))))
	}
	return found, nil
}
