package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/result"
)

const (
	recordName = "pack.json"
	claimsName = "claims.yaml"
)

// ErrBadClaims is wrapped by the error for a pack whose claims file has a mistake.
var ErrBadClaims = errors.New("the claims cannot be judged")

// Pack is the folder of an evidence pack.
type Pack struct {
	Dir    string
	record record
}

type record struct {
	Format  int      `json:"format"`
	Command []string `json:"command"`
	Quick   bool     `json:"quick,omitempty"`
}

// RunDir is where the pack in dir keeps a run's result folder.
func RunDir(dir, run string) string { return filepath.Join(dir, "runs", run) }

// IsPack reports whether dir holds an evidence pack.
func IsPack(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, recordName))
	return err == nil
}

// Start begins a pack in dir, which must be absent or empty, or takes up the pack of the same claims that is there.
func Start(dir string, claims *File, quick bool, command []string) (*Pack, error) {
	fresh := &Pack{Dir: dir, record: record{Format: result.Format, Command: command, Quick: quick}}
	if !IsPack(dir) {
		if err := result.CheckVacant(dir); err != nil {
			return nil, err
		}
		if err := fresh.saveRecord(); err != nil {
			return nil, err
		}
	}
	p, err := Open(dir)
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", dir, bench.ErrNotResumable, err)
	}
	switch stored, err := os.ReadFile(filepath.Join(dir, claimsName)); {
	case p.record.Quick != quick:
		return nil, fmt.Errorf("%s %w: its command and this one differ in --quick. Choose another folder with --out", dir, bench.ErrNotResumable)
	case errors.Is(err, fs.ErrNotExist):
		if err := p.WriteFile(claimsName, claims.text); err != nil {
			return nil, err
		}
	case err != nil:
		return nil, err
	case !bytes.Equal(stored, claims.text):
		return nil, fmt.Errorf("%s %w: it tests other claims. Choose another folder with --out; or, to judge its runs anew, edit its %s and run 'reconbench report'",
			dir, bench.ErrNotResumable, claimsName)
	}
	if slices.ContainsFunc(claims.runs, func(run Run) bool { return result.Begun(RunDir(dir, run.Name)) }) {
		return p, nil
	}
	// A command that failed before its first run must not stand on the page as the one that made the pack.
	return fresh, fresh.saveRecord()
}

func (p *Pack) saveRecord() error {
	data, err := json.MarshalIndent(p.record, "", " ")
	if err != nil {
		return err
	}
	return p.WriteFile(recordName, append(data, '\n'))
}

// Open reads the pack in dir.
func Open(dir string) (*Pack, error) {
	p, file := &Pack{Dir: dir}, filepath.Join(dir, recordName)
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("%s is not an evidence pack: %w", dir, err)
	}
	// A newer format may give other fields other types, which does not keep its version from being read.
	switch err := json.Unmarshal(data, &p.record); {
	case p.record.Format > result.Format:
		return nil, fmt.Errorf("%s is in format %d, and this reconbench reads up to format %d: use a newer reconbench", dir, p.record.Format, result.Format)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", file, err)
	case p.record.Format < 1:
		return nil, fmt.Errorf("%s is not an evidence pack: its %s has no format version", dir, recordName)
	}
	return p, nil
}

// WriteFile replaces a file of the pack in one step.
func (p *Pack) WriteFile(name string, data []byte) error {
	return (&result.Folder{Dir: p.Dir}).WriteFile(name, data)
}

// Judge concludes the evidence from the pack's claims file and raw captures. What needs a missing trial is inconclusive.
func (p *Pack) Judge() (*result.Evidence, error) {
	claims, err := Load(filepath.Join(p.Dir, claimsName))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadClaims, err)
	}
	var runs []result.EvidenceRun
	for _, run := range claims.runs {
		var folder *result.Folder
		if dir := RunDir(p.Dir, run.Name); result.Begun(dir) {
			if folder, err = result.Open(dir); err != nil {
				return nil, err
			}
		}
		runs = append(runs, result.EvidenceRun{Name: run.Name, Folder: folder})
	}
	e, err := claims.judge(runs, p.Dir)
	if err != nil {
		return nil, err
	}
	e.Command, e.Quick = p.record.Command, p.record.Quick
	return e, nil
}
