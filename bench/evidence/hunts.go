package evidence

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/wording"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

// Hunt is a search for faults that a claims file asks for, as it is written there. It tries each point alone.
type Hunt struct {
	Name     string
	Side     string            `yaml:"side,required"`
	Workload string            `yaml:"workload"`
	Set      map[string]string `yaml:"set"`
	Budget   time.Duration     `yaml:"budget"`
}

// Hunts returns those that the file asks for.
func (f *File) Hunts() []Hunt { return slices.Clone(f.hunts) }

// HuntDir is where the pack in dir keeps a hunt's folder.
func HuntDir(dir, hunt string) string { return filepath.Join(dir, "hunts", hunt) }

func (f *File) readHunts(hunts *yamlfile.Node) error {
	if hunts == nil {
		return nil
	}
	if hunts.Kind != yamlfile.Mapping {
		return hunts.Errorf("hunts must map a name to each hunt")
	}
	for _, node := range hunts.Items {
		h := Hunt{Name: node.Key}
		switch err := node.Decode(&h); {
		case err != nil:
			return err
		case !runName.MatchString(h.Name) || slices.ContainsFunc(f.runs, func(r Run) bool { return r.Name == h.Name }):
			return node.Errorf("%.80q cannot name a hunt: use up to 40 lower-case letters, digits and _, start with a letter, and take no run's name", h.Name)
		case node.Get("budget") != nil && h.Budget <= 0:
			return node.Get("budget").Errorf("budget must be above zero")
		}
		f.hunts = append(f.hunts, h)
	}
	return nil
}

// openHunts leaves the record of one that has not begun nil.
func (f *File) openHunts(pack string) (hunts []result.EvidenceHunt, err error) {
	for _, h := range f.hunts {
		opened := result.EvidenceHunt{Name: h.Name}
		if dir := HuntDir(pack, h.Name); pack != "" && result.IsHunt(dir) {
			if opened.Hunt, err = result.OpenHunt(dir); err != nil {
				return nil, err
			}
		}
		hunts = append(hunts, opened)
	}
	return hunts, nil
}

// hunted gives a hunt's figures to expressions.
type hunted result.EvidenceHunt

func (h hunted) checkFinished() error {
	switch {
	case h.Hunt == nil:
		return gapError{Kind: result.GapNotBegun, Run: h.Name}
	case !h.Hunt.Finished:
		return gapError{Kind: result.GapIncomplete, Run: h.Name}
	}
	return nil
}

func (h hunted) findings() ([]string, error) {
	if err := h.checkFinished(); err != nil {
		return nil, err
	}
	found := []string{}
	for _, f := range h.Hunt.Findings {
		found = append(found, wording.HuntFinding(f))
	}
	slices.Sort(found)
	return found, nil
}

// counting returns a method that gives one count of a kind of fault, or of all.
func counting(pick func(result.Tally) int) func(hunted, string) (float64, error) {
	return func(h hunted, name string) (float64, error) {
		kinds, valid := result.FaultKinds(), []string{"all"}
		for _, kind := range kinds {
			valid = append(valid, string(kind))
		}
		if !slices.Contains(valid, name) {
			return 0, yamlfile.Unknown("fault", name, valid)
		}
		if err := h.checkFinished(); err != nil {
			return 0, err
		}
		if name != "all" {
			kinds = []result.FaultKind{result.FaultKind(name)}
		}
		return float64(pick(h.Hunt.Tally(kinds...))), nil
	}
}
