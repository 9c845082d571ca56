package trial

import (
	"io/fs"
	"os"
)

// CountersDir is the folder of the scratch, and then of the captures, that has the counters of a build with coverage.
const CountersDir = "counters"

// saveCounters reads through a root, so that a link which the subject has left leads to no file of the user's.
func (in *instance) saveCounters() {
	root, err := os.OpenRoot(in.place.Scratch)
	if err != nil {
		return // The trial ended before it had a scratch.
	}
	defer root.Close()
	names, _ := fs.Glob(root.FS(), CountersDir+"/*/cov*") // The pattern is valid.
	for _, name := range names {
		if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
			in.record.Captures[name], _ = root.ReadFile(name) // Reading them tells of a damaged one.
		}
	}
}
