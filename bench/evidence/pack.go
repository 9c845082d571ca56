package evidence

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/reconbench/reconbench/bench/result"
)

const claimsName = "claims.yaml"

var manifest = result.Manifest[record]{File: "pack.json", Kind: "an evidence pack"}

type record struct {
	Format  int      `json:"format"`
	Command []string `json:"command"`
	Quick   bool     `json:"quick,omitempty"`
}

// ErrBadClaims is wrapped by the error for a pack whose own files have a mistake.
var ErrBadClaims = errors.New("the claims cannot be judged")

// RunDir is where the pack in dir keeps a run's result folder.
func RunDir(dir, run string) string { return filepath.Join(dir, "runs", run) }

// HuntDir is where the pack in dir keeps a hunt's folder.
func HuntDir(dir, hunt string) string { return filepath.Join(dir, "hunts", hunt) }

// IsPack reports whether dir holds an evidence pack.
func IsPack(dir string) bool { return manifest.In(dir) }

// Start begins a pack in dir, which must be absent or empty, or resumes the pack of the same claims that is there.
func Start(dir string, claims *File, quick bool, command []string) error {
	wanted := &record{Command: command, Quick: quick}
	_, err := manifest.Begin(dir, wanted, IsPack(dir), func(stored, _ *record) string {
		if text, err := os.ReadFile(filepath.Join(dir, claimsName)); err == nil && !bytes.Equal(text, claims.text) {
			return "it tests other claims (to judge its runs anew, edit its " + claimsName + " and run 'reconbench report')"
		}
		return result.Differ("values of --quick", stored.Quick, quick)
	})
	// A command that failed before its first run must not stand on the page as the one that made the pack.
	if err == nil && !slices.ContainsFunc(claims.runs, func(run Run) bool { return result.RunManifest.In(RunDir(dir, run.Name)) }) {
		err = manifest.Write(dir, wanted)
	}
	if err != nil {
		return err
	}
	return result.WriteFile(dir, claimsName, claims.text)
}

// Judge concludes the evidence from the claims file and the raw captures of the pack in dir. What needs a missing trial
// is inconclusive.
func Judge(dir string) (*result.Evidence, error) {
	stored, manifestErr := manifest.Read(dir)
	claims, claimsErr := Load(filepath.Join(dir, claimsName))
	err := cmp.Or(manifestErr, claimsErr)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadClaims, err)
	}
	e := claims.unstarted()
	e.Command, e.Quick = stored.Command, stored.Quick
	for i, run := range e.Runs {
		if e.Runs[i].Folder, err = result.OpenIfBegun(RunDir(dir, run.Name)); err != nil {
			return nil, err
		}
	}
	for i, h := range e.Hunts {
		if dir := HuntDir(dir, h.Name); result.HuntManifest.In(dir) {
			if e.Hunts[i].Hunt, err = result.HuntManifest.Read(dir); err != nil {
				return nil, err
			}
		}
	}
	return e, claims.judge(e)
}
