package bench

import (
	"context"
	"io"
	"path/filepath"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/internal/trial"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/workloads"
)

var _ = Describe("a run's folder", func() {
	var o Options
	BeforeEach(func() {
		spec, err := workloads.Load("mixed", nil)
		Expect(err).NotTo(HaveOccurred())
		o = Options{Out: filepath.Join(GinkgoT().TempDir(), "out"), Sides: []Subject{{Name: "a", Bin: "/bin/sh"}}}
		o.Plan, err = spec.Plan(1)
		Expect(err).NotTo(HaveOccurred())
	})
	openAndRelease := func() error {
		_, release, err := o.openFolder()
		if err == nil {
			release()
		}
		return err
	}

	DescribeTable("goes to one of the runs that race for it", func(resume bool, refusal error) {
		o.Resume = resume
		var racers sync.WaitGroup
		errs, releases := make([]error, 3), make([]func(), 3)
		for i := range errs {
			racers.Go(func() { _, releases[i], errs[i] = o.openFolder() })
		}
		racers.Wait()
		Expect(errs).To(ConsistOf(Succeed(), MatchError(refusal), MatchError(refusal)))

		o.Resume = true
		Expect(openAndRelease()).To(MatchError(ContainSubstring("another reconbench is still writing")))
		for _, release := range releases {
			if release != nil {
				release()
			}
		}
		Expect(openAndRelease()).To(Succeed())
	}, Entry("when they are new", false, result.ErrOccupied), Entry("when they resume", true, result.ErrNotResumable))

	It("is resumed after a kill that came before run.json was whole", func() {
		write(o.Out, ".run.json", `{"form`)
		o.Resume = true
		Expect(openAndRelease()).To(Succeed())
		Expect(result.Open(o.Out)).To(HaveField("Run.PlanHash", o.Plan.Hash()))
	})

	It("of fixed trials is not completed by a command that would add rounds", func() {
		o.Resume, o.Trials = true, DefaultTrials
		Expect(openAndRelease()).To(Succeed())
		o.Adaptive, o.Trials = &Limits{}, 3
		Expect(openAndRelease()).To(MatchError(ContainSubstring("their numbers of trials differ (6 and up to 12)")))
	})

	It("is resumed with another limit of time, but not of rounds", func() {
		o.Resume, o.Adaptive = true, &Limits{}
		Expect(openAndRelease()).To(Succeed())
		o.Adaptive.Time = time.Hour
		Expect(openAndRelease()).To(Succeed())
		o.Adaptive.Rounds = 20
		Expect(openAndRelease()).To(MatchError(ContainSubstring("(up to 12 and up to 20)")))
	})

	It("is not a user's folder or file, even with --resume", func() {
		notes := write(o.Out, "notes.txt", "mine")
		o.Resume = true
		Expect(openAndRelease()).To(MatchError(ContainSubstring("not a result folder")))
		Expect(filepath.Glob(o.Out + "/*")).To(ConsistOf(notes))
		o.Out = notes
		Expect(openAndRelease()).To(MatchError(result.ErrOccupied))
	})

	DescribeTable("is not resumed with a subject that is set up differently", func(edit func(*Subject)) {
		o.Resume, o.Sides[0].Env = true, map[string]string{"WORKERS": "1"}
		Expect(openAndRelease()).To(Succeed())
		o.Sides[0].ReadyTimeout, o.Sides[0].Dir = time.Hour, "/moved"
		Expect(openAndRelease()).To(Succeed())
		edit(&o.Sides[0])
		Expect(openAndRelease()).To(And(MatchError(result.ErrNotResumable), MatchError(ContainSubstring("their commands, variables"))))
	},
		Entry("in a variable", func(s *Subject) { s.Env["WORKERS"] = "10" }),
		Entry("in a CRD", func(s *Subject) { s.CRDs = []*apiextensionsv1.CustomResourceDefinition{{}} }),
		Entry("in a manifest", func(s *Subject) {
			s.Manifests = []*unstructured.Unstructured{{Object: map[string]any{"kind": "Secret"}}}
		}),
	)

	It("takes no trial from another cluster version, even for a side that has none yet", func() {
		o.Resume, o.Sides = true, append(o.Sides, Subject{Name: "b", Bin: "/bin/sh"})
		store := func(side int, apiserver string) error {
			folder, release, err := o.openFolder()
			Expect(err).NotTo(HaveOccurred())
			defer release()
			return (&runner{Options: o, folder: folder}).store(slot{side: side, round: 1}, &lane{}, trial.Record{Versions: envtest.Versions{APIServer: apiserver}})
		}
		Expect(store(0, "v1.34.3")).To(Succeed())
		Expect(store(1, "v1.33.0")).To(And(MatchError(result.ErrNotResumable), MatchError(ContainSubstring("cluster versions differ"))))
		Expect(store(1, "v1.34.3")).To(Succeed())
		Expect(result.Open(o.Out)).To(HaveField("Trials", HaveLen(2)))
	})

	It("is resumed with a package that is built anew, unless its source has changed", func(ctx context.Context) {
		GinkgoT().Setenv("GOFLAGS", "-trimpath=false") // It would compile net/http anew.
		source := GinkgoT().TempDir()
		write(source, "go.mod", "module operator\ngo 1.26\n")
		o.Resume = true
		buildAndOpen := func(code string) error {
			write(source, "main.go", "package main\nfunc main() {"+code+"}")
			var err error
			o.Sides[0], err = Subject{Name: "a", Package: ".", Dir: source, Run: []string{"{{.Bin}}"}}.built(ctx, GinkgoT().TempDir(), "", io.Discard)
			Expect(err).NotTo(HaveOccurred())
			return openAndRelease()
		}
		Expect(buildAndOpen("")).To(Succeed())
		Expect(buildAndOpen("")).To(Succeed())
		Expect(buildAndOpen("println()")).To(MatchError(ContainSubstring("their programs of a differ")))
	})
})
