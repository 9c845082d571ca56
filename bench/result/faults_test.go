package result_test

import (
	"os"
	"path/filepath"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

// withFullDisk makes a write fail once its file has that many bytes.
func withFullDisk(room uint64, write func() error) error {
	var usual syscall.Rlimit
	Expect(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual)).To(Succeed())
	Expect(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: usual.Max})).To(Succeed())
	defer func() { Expect(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)).To(Succeed()) }()
	return write()
}

var _ = Describe("a fault", func() {
	var dir string
	run := result.Run{Sides: []result.Side{{Name: "a"}}, Trials: 2}
	BeforeEach(func() { dir = GinkgoT().TempDir() })

	It("of a full disk loses no finished trial, and leaves no half of the next", func() {
		folder, err := result.Create(dir, run)
		Expect(err).NotTo(HaveOccurred())
		add := func() error {
			return folder.AddTrial(result.Trial{Side: "a", Round: len(folder.Trials) + 1}, map[string][]byte{"heap": make([]byte, 20)})
		}
		Expect(add()).To(Succeed())
		for _, room := range []uint64{0, 10, 30} {
			Expect(withFullDisk(room, add)).To(MatchError(syscall.EFBIG))
			Expect(withFullDisk(room, folder.SaveRun)).To(MatchError(syscall.EFBIG))
			Expect(result.Open(dir)).To(Equal(folder))
			Expect(filepath.Glob(dir + "/trials/*")).To(HaveLen(1))
		}
		Expect(add()).To(Succeed())
		Expect(result.Open(dir)).To(HaveField("Trials", HaveLen(2)))
	})

	It("of a full disk at the start leaves the folder free for another try", func() {
		Expect(withFullDisk(0, func() error { _, err := result.Create(dir, run); return err })).To(MatchError(syscall.EFBIG))
		Expect(withFullDisk(0, func() error { _, err := result.SweepManifest.Begin(dir, &result.SweepPlan{}, false, nil); return err })).To(MatchError(syscall.EFBIG))
		Expect(os.ReadDir(dir)).To(BeEmpty())
	})

	DescribeTable("is not presumed in a folder with anything else in it", func(file string) {
		Expect(result.WriteFile(dir, file, nil)).To(Succeed())
		Expect(os.WriteFile(dir+"/.run.json", nil, 0o644)).To(Succeed())
		Expect(result.RunManifest.Begin(dir, &run, true, nil)).Error().To(MatchError(result.ErrNotResumable))
		Expect(filepath.Join(dir, file)).To(BeARegularFile())
		Expect(dir + "/.run.json").To(BeARegularFile())
	}, Entry(nil, "notes.txt"), Entry(nil, "trials/notes.txt"), Entry(nil, "run.json"))
})

var _ = It("names a sweep's format that is too new", func() {
	dir := GinkgoT().TempDir()
	Expect(os.WriteFile(dir+"/points.json", []byte(`{"values": 7, "format": 2}`), 0o644)).To(Succeed())
	Expect(result.OpenSweep(dir)).Error().To(MatchError(ContainSubstring("is in format 2, and this reconbench reads up to format 1")))
})
