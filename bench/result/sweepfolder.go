package result

import (
	"fmt"
	"os"
	"path/filepath"
)

const (
	sweepPlanFile = "points.json"
	pointsDir     = "points"
)

// SweepPlan is points.json: what a sweep set out to measure. With its points' folders it is the record.
type SweepPlan struct {
	Format  int      `json:"format"`
	Command []string `json:"command,omitempty"`
	Key     string   `json:"key"`
	// Values are as typed, and PlanHashes has the plan of each.
	Values     []string `json:"values"`
	PlanHashes []string `json:"planHashes"`
	// Sides are named without the knob that is varied.
	Sides []string `json:"sides"`
	// Metrics are the ones to fit, as NAME or NAME@PHASE. None stands for the headlines.
	Metrics []string `json:"metrics,omitempty"`
	// Bound is the most seconds that p99 convergence may take in the phases that the key paces, or 0 for no capacity.
	Bound float64  `json:"bound,omitempty"`
	Paced []string `json:"paced,omitempty"`
	// SizeFor are the numbers of objects to estimate the needs of. None stands for a few round ones.
	SizeFor []int `json:"sizeFor,omitempty"`
}

// SweepFolder is an open folder of a sweep.
type SweepFolder struct {
	Dir  string
	Plan SweepPlan
	// Points has an entry for each value, nil for one that never began.
	Points []*Folder
}

// IsSweep reports whether a sweep wrote dir.
func IsSweep(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, sweepPlanFile))
	return err == nil
}

// PointDir is the folder of a point within a sweep's. It is numbered, because a value is the user's text.
func PointDir(index int) string { return fmt.Sprintf("%s/%02d", pointsDir, index+1) }

// CreateSweep starts a sweep's folder in dir, which must be absent or empty.
func CreateSweep(dir string, plan SweepPlan) (*SweepFolder, error) {
	if err := claim(dir, pointsDir); err != nil {
		return nil, err
	}
	f := &SweepFolder{Dir: dir, Plan: plan, Points: make([]*Folder, len(plan.Values))}
	if err := f.SavePlan(); err != nil {
		ClearFalseStart(dir)
		return nil, err
	}
	return f, nil
}

// OpenSweep reads the record in dir.
func OpenSweep(dir string) (*SweepFolder, error) {
	if !IsSweep(dir) {
		return nil, fmt.Errorf("%s is not a sweep's folder: it has no %s", dir, sweepPlanFile)
	}
	f, file := &SweepFolder{Dir: dir}, filepath.Join(dir, sweepPlanFile)
	err := readJSON(file, &f.Plan)
	switch p := f.Plan; {
	case p.Format > Format:
		return nil, errNewerFormat(dir, p.Format)
	case err != nil:
		return nil, err
	case p.Format < 1 || len(p.Sides) == 0 || len(p.Values) == 0 || len(p.PlanHashes) != len(p.Values):
		return nil, fmt.Errorf("%s is damaged: it needs a format, sides, and values with a plan each", file)
	}
	f.Points = make([]*Folder, len(f.Plan.Values))
	for i, value := range f.Plan.Values {
		pointDir := filepath.Join(dir, PointDir(i))
		if !Begun(pointDir) {
			continue
		}
		if f.Points[i], err = Open(pointDir); err != nil {
			return nil, err
		}
		if run := f.Points[i].Run; run.PlanHash != f.Plan.PlanHashes[i] || len(run.Sides) != len(f.Plan.Sides) {
			return nil, fmt.Errorf("%s is not the run that %s describes for %s=%s", pointDir, file, f.Plan.Key, value)
		}
	}
	return f, nil
}

// SavePlan writes points.json from f.Plan.
func (f *SweepFolder) SavePlan() error {
	f.Plan.Format = Format
	return saveJSON(f.Dir, sweepPlanFile, f.Plan)
}

// SaveSummary writes sweep.json.
func (f *SweepFolder) SaveSummary(s *Sweep) error { return saveJSON(f.Dir, "sweep.json", s) }

// WriteFile is [Folder.WriteFile] for a sweep's folder.
func (f *SweepFolder) WriteFile(name string, data []byte) error {
	return replaceFile(filepath.Join(f.Dir, name), data)
}

// Abandon undoes [CreateSweep], unless a point has begun.
func (f *SweepFolder) Abandon() {
	if os.Remove(filepath.Join(f.Dir, pointsDir)) == nil {
		_ = os.Remove(filepath.Join(f.Dir, sweepPlanFile))
	}
}
