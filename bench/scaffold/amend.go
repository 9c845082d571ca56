package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/bench/scaffold/internal/settings"
	"github.com/reconbench/reconbench/internal/lists"
)

// try runs a workload, and amends the subject, until nothing is left to try. It returns an error unless the subject then starts.
func (s *scout) try(workload []byte) (attempt, error) {
	fmt.Fprintln(s.Log, "Trying the operator, to see that it starts and what it needs. --offline skips this.")
	var best attempt
	var tried []Way
	for next, isOtherWay := s.project, false; next != nil; {
		last, err := s.trial(workload)
		if err = cmp.Or(context.Cause(s.ctx), err); err != nil {
			return last, err
		}
		if !isOtherWay || last.lack < best.lack {
			best, s.project = last, next
		}
		added, err := s.addCRDs(best)
		if err != nil {
			return best, err
		}
		ways := slices.DeleteFunc(s.project.Ways(best.lack), func(way Way) bool { return s.keepsSubject || slices.Contains(tried, way) })
		switch next, isOtherWay = nil, len(added) == 0; {
		case len(added) > 0:
			fmt.Fprintf(s.Log, "Trying it again, with %s under crds.\n", strings.Join(added, " and "))
			next = s.project
		case len(ways) > 0:
			fmt.Fprintf(s.Log, "Trying it again, %s.\n", ways[0])
			if next, err = s.project.With(s.ctx, ways[0]); err != nil {
				return best, err
			}
			tried = append(tried, ways[0])
		}
		// With nothing left to try, this takes back a way that did not help.
		if err := s.rewrite(cmp.Or(next, s.project)); err != nil {
			return best, err
		}
	}
	return best, s.conclude(best)
}

// gateWithoutReconciles takes the place of the default gate, which cannot pass with a budget that is not measured.
func gateWithoutReconciles() (File, error) {
	type budget struct{ Metric, Max string }
	kept := lists.Filter(bench.DefaultGate().Budgets, func(b result.Budget) bool { return b.Metric != measure.Reconciles })
	budgets := lists.Map(kept, func(b result.Budget) budget { return budget{b.Metric, fmt.Sprintf("%.4g%%", 100*b.Max)} })
	return render("gate", map[string]any{"budgets": budgets}, nil, notes{
		"These are the default budgets without " + measure.Reconciles + ", because the operator does not count its reconciles. Delete this file once it does.",
	})
}

// conclude says what the subject still lacks.
func (s *scout) conclude(best attempt) error {
	path := filepath.Join(s.dir, SubjectName)
	if best.seen == nil {
		return fmt.Errorf("%w\nThe operator did not start. Correct %s and run 'reconbench init' again, or add --offline to do without the trial", best.failure, path)
	}
	for _, need := range best.needs {
		if need.Blocks {
			return fmt.Errorf("a controller of the operator does not start, because the cluster does not serve %s: "+
				"add a CRD with that version under crds in %s, or use a Kubernetes version that has it", need.Kind, path)
		}
	}
	if best.lack == LacksMetrics {
		fmt.Fprintf(s.Log, "Warning: the operator served no metrics, so its reconciles are not counted. If it has some, turn them on in %s, and give metrics.url.\n", path)
	}
	if best.lacksProfiles {
		fmt.Fprintf(s.Log, "Warning: the operator served no profiles, so its goroutines and heap are not explained. Check package or pprof.url in %s.\n", path)
	}
	if best.lacksReconciles {
		return s.writeNew(GateName, gateWithoutReconciles)
	}
	return nil
}

// rewrite replaces the files that this init has written, and no others.
func (s *scout) rewrite(project *Project) error {
	write := func(name string, content func() (File, error)) error {
		file, err := content()
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(s.dir, name), file.Data, 0o644)
	}
	switch {
	case s.keepsSubject:
		return nil
	case s.keepsCopy:
		return write(SubjectName, project.Subject)
	case project.NeedsCopy():
		return cmp.Or(write(CopyName, project.Copy), write(SubjectName, project.Subject))
	}
	return cmp.Or(os.RemoveAll(filepath.Join(s.dir, CopyName)), write(SubjectName, project.Subject))
}

// addCRDs returns the files, as the subject file names them, that have the kinds which the subject needs.
func (s *scout) addCRDs(last attempt) (added []string, err error) {
	for _, need := range last.needs {
		supplied, err := s.project.Supply(s.ctx, need.Kind, last.subject.CRDs)
		if err != nil {
			return nil, err
		}
		for _, crd := range supplied {
			if added = append(added, crd.Name); crd.Data == nil {
				continue
			}
			if err := s.writeNew(crd.Name, func() (File, error) { return crd.File, nil }); err != nil {
				return nil, err
			}
		}
	}
	if added = slices.Compact(slices.Sorted(slices.Values(added))); len(added) > 0 && s.keepsSubject {
		return nil, fmt.Errorf("the operator needs CRDs that %s does not install: add %s under crds there, and run 'reconbench init' again",
			filepath.Join(s.dir, SubjectName), strings.Join(added, " and "))
	}
	return added, nil
}

// Lack is how far a subject is from being measured in full. A higher one is worse.
type Lack int

// What a trial can show.
const (
	LacksNothing Lack = iota
	LacksMetrics
	// LacksWebhooks is of a subject that is ready, but runs no webhook server.
	LacksWebhooks
	LacksStart
)

// Way is another way to run the operator. Its value completes the sentence "Trying it again …".
type Way string

// The ways.
const (
	flagsFirst    Way = "with the added flags before the container's arguments"
	noWebhooks    Way = "with a copy of its manifests in " + CopyName + " that has no webhooks, since it serves none"
	oneReplica    Way = "with one replica, and no leader election"
	managerAlone  Way = "with the manager alone, and none of the other processes"
	secureMetrics Way = "with its metrics read over HTTPS"
	foundMetrics  Way = "with its metrics looked for on its other ports"
)

// Ways returns those that may make up for a lack, likeliest first.
func (p *Project) Ways(lack Lack) (ways []Way) {
	// Go's package flag reads no flag after a positional argument.
	args, _ := p.deployment.container().Arguments()
	isPositional := func(word string) bool { return !strings.HasPrefix(word, "-") && !p.program.IsSubcommand(word) }
	flagsMatter := lack == LacksStart || lack == LacksMetrics || lack == LacksWebhooks && p.settings.Sets[settings.WebhookPort]
	if flagsMatter && len(p.settings.Flags) > 0 && slices.ContainsFunc(args, isPositional) {
		ways = append(ways, flagsFirst)
	}
	if lack >= LacksWebhooks && len(p.others) > 0 {
		ways = append(ways, managerAlone)
	}
	switch {
	case lack == LacksStart && p.replicas() > 1:
		ways = append(ways, oneReplica)
	case lack == LacksWebhooks:
		ways = append(ways, noWebhooks)
	case lack == LacksMetrics && p.settings.Sets[settings.Metrics]:
		ways = append(ways, secureMetrics, foundMetrics)
	case lack == LacksMetrics && !p.program.SecureMetrics && p.program.Uses("/metrics/filters"):
		ways = append(ways, foundMetrics) // It adds the token.
	}
	return ways
}

// With returns the project as it is run in another way.
func (p *Project) With(ctx context.Context, way Way) (*Project, error) {
	options := p.options
	options.ways = append(slices.Clone(options.ways), way)
	if way != noWebhooks && way != managerAlone {
		other := *p
		other.options = options
		return other.as(p.processes()[0]), nil
	}
	return Open(ctx, p.repo.abs(p.repo.start), options) // They decide much else.
}

func (p *Project) takes(way Way) bool { return slices.Contains(p.options.ways, way) }
