package tempdir

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
)

func TestTempdir(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "tempdir")
}

var _ = Describe("a temporary folder", func() {
	var parent string
	BeforeEach(func() { parent = GinkgoT().TempDir() })
	living := func() *Dir {
		d, err := New(parent, "test")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(d.Remove)
		return d
	}
	// abandoned frees the lock, as the kernel does when the owner dies.
	abandoned := func() string {
		d := living()
		Expect(d.lock.Close()).To(Succeed())
		return d.Path
	}

	It("goes with the next one once its owner has died, read-only folders included, and not before", func() {
		kept, left := living(), abandoned()
		Expect(os.MkdirAll(left+"/cache/module", 0o700)).To(Succeed())
		Expect(os.Chmod(left+"/cache", 0o500)).To(Succeed())
		next := living()
		Expect(filepath.Glob(parent + "/*")).To(ConsistOf(kept.Path, next.Path))
	})

	It("is not mistaken for a user's folder, file or link", func() {
		const like = "/reconbench-build-0123456789abcde"
		Expect(os.MkdirAll(parent+"/reconbench-build-2/notes", 0o700)).To(Succeed())
		Expect(os.WriteFile(parent+like+"0", nil, 0o600)).To(Succeed())
		Expect(os.Symlink("reconbench-build-2", parent+like+"1")).To(Succeed())
		Sweep(parent)
		Expect(os.ReadDir(parent)).To(HaveLen(3))
		Expect(parent + "/reconbench-build-2/notes").To(BeADirectory())
	})

	It("is left alone by another user", func() {
		theirs := abandoned()
		if os.Chown(theirs, os.Geteuid()+1, -1) != nil {
			Skip("only root can give a folder away")
		}
		Sweep(parent)
		Expect(theirs).To(BeADirectory())
	})

	It("is never lost to a racing sweep", func() {
		var racers errgroup.Group
		for range 8 {
			racers.Go(func() error {
				for range 50 {
					d, err := New(parent, "test")
					if err != nil {
						return err
					}
					if err := os.WriteFile(d.Path+"/file", nil, 0o600); err != nil {
						return err
					}
					if err := d.Remove(); err != nil {
						return err
					}
				}
				return nil
			})
		}
		Expect(racers.Wait()).To(Succeed())
		Expect(os.ReadDir(parent)).To(BeEmpty())
	})

	It("names TMPDIR when that is the obstacle", func() {
		GinkgoT().Setenv("TMPDIR", parent+"/absent")
		Expect(New(os.TempDir(), "test")).Error().To(MatchError(ContainSubstring("check TMPDIR")))
	})
})
