package result_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("a folder among the trials", func() {
	const second = "trials/side1-round02"
	var folder *result.Folder
	add := func(f *result.Folder, round int) {
		GinkgoHelper()
		var zipped bytes.Buffer
		z := gzip.NewWriter(&zipped)
		Expect(z.Write([]byte("a capture"))).Error().NotTo(HaveOccurred())
		Expect(z.Close()).To(Succeed())
		phase := result.Phase{Name: "idle", Heap: "heap.pb.gz", MemStats: "memstats.txt", Spans: []result.Span{{Last: "metrics.txt.gz"}}}
		Expect(f.AddTrial(result.Trial{Side: "a", Round: round, Attempt: 1, Phases: []result.Phase{phase}}, map[string][]byte{
			phase.Heap: zipped.Bytes(), phase.Spans[0].Last: zipped.Bytes(), phase.MemStats: []byte("# HeapAlloc = 123456\n"),
		})).To(Succeed())
	}
	reopen := func() *result.Folder {
		GinkgoHelper()
		opened, err := result.Open(folder.Dir)
		Expect(err).NotTo(HaveOccurred())
		return opened
	}
	BeforeEach(func() {
		var err error
		folder, err = result.Create(GinkgoT().TempDir(), result.Run{Sides: []result.Side{{Name: "a"}}, Trials: 2})
		Expect(err).NotTo(HaveOccurred())
		add(folder, 1)
		add(folder, 2)
	})

	DescribeTable("is set aside wherever one of its files is cut, and kept when a new trial takes its place", func(name string) {
		file := filepath.Join(folder.Dir, second, name)
		whole, err := os.ReadFile(file)
		Expect(err).NotTo(HaveOccurred())
		for size := len(bytes.TrimSuffix(whole, []byte("\n"))) - 1; size >= 0; size-- {
			Expect(os.Truncate(file, int64(size))).To(Succeed())
			Expect(reopen()).To(And(
				HaveField("Trials", HaveExactElements(HaveField("Round", 1))),
				HaveField("SetAside", HaveExactElements(And(HaveField("Dir", second), HaveField("Why", HavePrefix(name+" is damaged")))))), "at %d bytes", size)
		}
		add(reopen(), 2)
		Expect(reopen()).To(Equal(folder))
		Expect(filepath.Glob(filepath.Join(folder.Dir, "set-aside", "*", "side1-round02", name))).To(HaveLen(1))
	}, Entry(nil, "trial.json"), Entry(nil, "timeline.json"), Entry(nil, "operations.json"), Entry(nil, "heap.pb.gz"), Entry(nil, "metrics.txt.gz"), Entry(nil, "memstats.txt"))

	It("does not count if it is a copy, or no trial", func() {
		Expect(os.CopyFS(filepath.Join(folder.Dir, "trials/a copy"), os.DirFS(filepath.Join(folder.Dir, second)))).To(Succeed())
		Expect(os.Mkdir(filepath.Join(folder.Dir, "trials/notes"), 0o755)).To(Succeed())
		Expect(reopen()).To(And(HaveField("Trials", folder.Trials), HaveField("SetAside", ConsistOf(
			result.SetAside{Dir: "trials/a copy", Why: "it has the same side and round as " + second},
			result.SetAside{Dir: "trials/notes", Why: "it has no trial.json"},
		))))
	})

	It("still counts if it was only renamed", func() {
		Expect(os.Rename(filepath.Join(folder.Dir, second), filepath.Join(folder.Dir, "trials/slow one"))).To(Succeed())
		Expect(reopen()).To(And(HaveField("Trials", HaveLen(2)), HaveField("SetAside", BeEmpty())))
	})
})
