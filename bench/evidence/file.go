package evidence

import (
	"cmp"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/hunt"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads"
)

// File is a claims file.
type File struct {
	text    []byte
	content claimsFile
	runs    []Run
	// Hunts are those that the file asks for.
	Hunts []Hunt
}

// Run is a comparison that a claims file asks for, as it is written there.
type Run struct {
	Name     string
	Sides    []string          `yaml:"sides,required"`
	Workload string            `yaml:"workload"`
	Set      map[string]string `yaml:"set"`
	Trials   int               `yaml:"trials"`
	Timed    int               `yaml:"timed"`
	// Optional lets a pack do without the run where one of its files or programs is missing.
	Optional bool `yaml:"optional"`
}

// Hunt is a search for faults that a claims file asks for, as it is written there. It tries each point alone.
type Hunt struct {
	Name     string
	Side     string            `yaml:"side,required"`
	Workload string            `yaml:"workload"`
	Set      map[string]string `yaml:"set"`
	Budget   time.Duration     `yaml:"budget"`
}

// ErrLeftOut is for the function that describes an optional run to return, if the run cannot be had.
var ErrLeftOut = errors.New("the run is left out")

type claimsFile struct {
	Format   int              `yaml:"format"`
	Title    string           `yaml:"title,required"`
	Runs     *yamlfile.Node   `yaml:"runs,required"`
	Hunts    *yamlfile.Node   `yaml:"hunts"`
	Let      *yamlfile.Node   `yaml:"let"`
	Text     []*yamlfile.Node `yaml:"text"`
	Claims   []claimFile      `yaml:"claims,required"`
	Sections []sectionFile    `yaml:"sections"`
}

type claimFile struct {
	ID         int            `yaml:"id,required"`
	Case       string         `yaml:"case"`
	Published  string         `yaml:"published,required"`
	Criterion  string         `yaml:"criterion"`
	Let        *yamlfile.Node `yaml:"let"`
	Measured   *yamlfile.Node `yaml:"measured,required"`
	Check      *yamlfile.Node `yaml:"check,required"`
	Refute     *yamlfile.Node `yaml:"refute"`
	Confounded *yamlfile.Node `yaml:"confounded"`
}

type sectionFile struct {
	Title  string           `yaml:"title,required"`
	Let    *yamlfile.Node   `yaml:"let"`
	Text   []*yamlfile.Node `yaml:"text"`
	Table  *tableFile       `yaml:"table"`
	Charts []*yamlfile.Node `yaml:"charts"`
}

type tableFile struct {
	Columns []string         `yaml:"columns,required"`
	Each    *yamlfile.Node   `yaml:"each"`
	Rows    []*yamlfile.Node `yaml:"rows,required"`
}

// Load reads a claims file. Any error is a mistake in it.
func Load(path string) (*File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, yamlfile.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse reads the text of a claims file. Errors give name as the file.
func Parse(name string, text []byte) (*File, error) {
	root, err := yamlfile.Parse(name, text)
	if err != nil {
		return nil, err
	}
	f := &File{text: text}
	if err := cmp.Or(root.CheckFormat(), root.Decode(&f.content)); err != nil {
		return nil, err
	}
	if len(f.content.Claims) == 0 {
		return nil, root.Get("claims").Errorf("there is no claim to test")
	}
	for i, c := range f.content.Claims {
		if slices.ContainsFunc(f.content.Claims[:i], func(other claimFile) bool { return other.ID == c.ID && other.Case == c.Case }) {
			return nil, root.Get("claims").Items[i].Errorf("claim %d is here twice: to judge it twice, give each a case", c.ID)
		}
	}
	return f, cmp.Or(f.readRuns(f.content.Runs), f.readHunts(f.content.Hunts))
}

// runName is a CEL identifier, and a folder's name also where case is ignored.
var runName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)

// decodeNamed decodes a run or a hunt.
func (f *File) decodeNamed(node *yamlfile.Node, what string, into any) error {
	if !runName.MatchString(node.Key) || slices.ContainsFunc(f.runs, func(r Run) bool { return r.Name == node.Key }) {
		return node.Errorf("%.80q cannot name a %s: use up to 40 lower-case letters, digits and _, start with a letter, and take no run's name", node.Key, what)
	}
	return node.Decode(into)
}

func (f *File) readRuns(runs *yamlfile.Node) error {
	if runs.Kind != yamlfile.Mapping || len(runs.Items) == 0 {
		return runs.Errorf("runs must map a name to each comparison")
	}
	for _, node := range runs.Items {
		run := Run{Name: node.Key, Trials: 1}
		switch err := f.decodeNamed(node, "run", &run); {
		case err != nil:
			return err
		case len(run.Sides) == 0:
			return node.Errorf("the run %s has no side", run.Name)
		case run.Trials < 1:
			return node.Get("trials").Errorf("trials must be at least 1")
		}
		f.runs = append(f.runs, run)
	}
	return nil
}

func (f *File) readHunts(hunts *yamlfile.Node) error {
	if hunts == nil {
		return nil
	}
	if hunts.Kind != yamlfile.Mapping {
		return hunts.Errorf("hunts must map a name to each hunt")
	}
	for _, node := range hunts.Items {
		h := Hunt{Name: node.Key, Budget: hunt.DefaultBudget}
		if err := f.decodeNamed(node, "hunt", &h); err != nil {
			return err
		}
		if h.Budget <= 0 {
			return node.Get("budget").Errorf("budget must be above zero")
		}
		f.Hunts = append(f.Hunts, h)
	}
	return nil
}

// Comparison is a run that is ready to start.
type Comparison struct {
	Name    string
	Options bench.Options
}

// Prepare has describe turn each run into options, and tries every expression against their sides and phases. So a slip
// of the pen costs no trial. Any error is a mistake in the file.
func (f *File) Prepare(describe func(Run) (bench.Options, error)) ([]Comparison, error) {
	var comparisons []Comparison
	planned := f.unstarted()
	for i, run := range f.runs {
		options, err := describe(run)
		if errors.Is(err, ErrLeftOut) {
			continue
		}
		if err = cmp.Or(err, options.Validate()); err != nil {
			return nil, f.content.Runs.Items[i].Errorf("the run %s: %w", run.Name, err)
		}
		empty := &result.Folder{}
		empty.Run.Sides = lists.Map(options.SideNames(), func(name string) result.Side { return result.Side{Name: name} })
		empty.Run.Workload.Phases = lists.Map(options.Plan.Phases, func(phase workloads.Phase) string { return phase.Name })
		empty.Run.Workload.Unchecked = options.Plan.Unchecked
		comparisons, planned.Runs[i].Folder = append(comparisons, Comparison{run.Name, options}), empty
	}
	return comparisons, cmp.Or(f.judge(planned), f.checkCharts())
}

// checkCharts is no part of judging, so that a stored pack with a misspelt chart still opens.
func (f *File) checkCharts() error {
	for _, section := range f.content.Sections {
		for _, n := range section.Charts {
			if _, chart, _ := strings.Cut(n.Text, "/"); !slices.Contains(wording.Charts(), chart) {
				return n.Errorf("%w", yamlfile.Unknown("chart", chart, wording.Charts()))
			}
		}
	}
	return nil
}

// oneLine undoes the line breaks that keep a long text readable in the file.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
