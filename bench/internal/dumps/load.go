// Package dumps reads goroutine and heap profiles as people keep them: in any of Go's formats, told apart by content,
// re-encoded by an editor or a shell, or buried in a log.
package dumps

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/internal/lists"
)

// maxSamples is the most samples that one side may have.
const maxSamples = 100

// Sample is one process at one moment. It has at least one of its profiles, whose comments are notes for the reader.
type Sample struct {
	Goroutines, Heap *profiles.Profile
	// Metrics is a Prometheus scrape that lay beside them, or nil.
	Metrics []byte
}

// Load reads a file or a folder as one sample, or a folder of folders as several. Errors name the file and the cause.
func Load(path string) ([]Sample, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		c, err := readFile(path)
		if err != nil {
			return nil, err
		}
		if c.profile == nil {
			return nil, fmt.Errorf("%s: it holds Prometheus metrics, not a goroutine or heap profile", path)
		}
		return []Sample{newSample([]capture{c})}, nil
	}

	var ignored []error
	samples, err := readFolder(path, true, &ignored)
	if err == nil && len(samples) == 0 {
		none := fmt.Errorf("%s: there is no goroutine or heap profile in it or in its folders", path)
		err = errors.Join(append([]error{none}, ignored[:min(len(ignored), 5)]...)...)
	}
	return samples, err
}

// captureName matches names that suggest a profile. Such a file with something else in it is a capture that failed.
var captureName = regexp.MustCompile(`(?i)^(goroutines?|heap)([-_.]?(debug)?\d+)*(\.(txt|out|dump|pb|pprof|prof))?(\.gz)?$`)

// readFolder returns the sample that a folder's files make. If they make none, the top folder has those of its folders.
// ignored gains the reason why each unrelated file is no profile.
func readFolder(dir string, top bool, ignored *[]error) (samples []Sample, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var folders []string
	var captures []capture
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case err != nil:
			*ignored = append(*ignored, err)
		case info.IsDir() && top:
			folders = append(folders, path)
		case info.Mode().IsRegular():
			c, err := readFile(path)
			if _, other := errors.AsType[unrelatedError](err); other && !captureName.MatchString(entry.Name()) {
				*ignored = append(*ignored, err)
			} else if err != nil {
				return nil, err
			} else {
				captures = append(captures, c)
			}
		}
	}
	if s := newSample(captures); s.Goroutines != nil || s.Heap != nil {
		return []Sample{s}, nil
	}
	for _, folder := range folders {
		more, err := readFolder(folder, false, ignored)
		if err != nil {
			return nil, err
		}
		if samples = append(samples, more...); len(samples) > maxSamples {
			return nil, fmt.Errorf("%s: it is over the limit of %d samples", dir, maxSamples)
		}
	}
	return samples, nil
}

func newSample(captures []capture) Sample {
	scraped, _ := lists.Find(captures, func(c capture) bool { return c.metrics != nil })
	return Sample{Goroutines: choose(captures, profiles.Goroutines), Heap: choose(captures, profiles.InuseSpace), Metrics: scraped.metrics}
}

// choose takes the first capture of a kind in the best format, and notes any others in that format.
func choose(captures []capture, sampleType string) *profiles.Profile {
	ofKind := lists.Filter(captures, func(c capture) bool { return c.profile != nil && c.profile.Has(sampleType) })
	if len(ofKind) == 0 {
		return nil
	}
	best := slices.MinFunc(ofKind, func(a, b capture) int { return int(a.format - b.format) })
	rivals := lists.Filter(ofKind, func(c capture) bool { return c.format == best.format && c.path != best.path })
	best.profile.Comments = nil
	if len(rivals) > 0 {
		best.profile.Comments = []string{fmt.Sprintf("A folder is one sample, so %s was used and not %s. Give each sample a folder of its own.",
			best.path, strings.Join(lists.Map(rivals, func(c capture) string { return filepath.Base(c.path) }), " or "))}
	}
	return best.profile
}
