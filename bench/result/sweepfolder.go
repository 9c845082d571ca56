package result

import (
	"fmt"
	"path/filepath"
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

// PointDir is the folder of a point within a sweep's. It is numbered, because a value is the user's text.
func PointDir(index int) string { return fmt.Sprintf("points/%02d", index+1) }

// OpenSweep reads the record in dir.
func OpenSweep(dir string) (*SweepFolder, error) {
	plan, err := SweepManifest.Read(dir)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, SweepManifest.File)
	if len(plan.Sides) == 0 || len(plan.Values) == 0 || len(plan.PlanHashes) != len(plan.Values) {
		return nil, fmt.Errorf("%s is damaged: it needs sides, and values with a plan each", file)
	}
	f := &SweepFolder{Dir: dir, Plan: *plan, Points: make([]*Folder, len(plan.Values))}
	for i, value := range plan.Values {
		pointDir := filepath.Join(dir, PointDir(i))
		if f.Points[i], err = OpenIfBegun(pointDir); err != nil {
			return nil, err
		}
		if point := f.Points[i]; point != nil && (point.Run.PlanHash != plan.PlanHashes[i] || len(point.Run.Sides) != len(plan.Sides)) {
			return nil, fmt.Errorf("%s is not the run that %s describes for %s=%s", pointDir, file, plan.Key, value)
		}
	}
	return f, nil
}
