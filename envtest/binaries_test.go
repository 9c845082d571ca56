package envtest_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	crenvtest "sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/reconbench/reconbench/envtest"
)

const platform = runtime.GOOS + "-" + runtime.GOARCH

func writeScript(path, body string) string {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
	Expect(os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755)).To(Succeed())
	return path
}

// fakePrograms fills dir with programs that only tell their version.
func fakePrograms(dir, version string, more ...string) string {
	for _, name := range append(more, "kube-apiserver", "etcd") {
		writeScript(filepath.Join(dir, name), "echo Kubernetes v"+version)
	}
	return dir
}

func releaseArchive(version string) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	program := "#!/bin/sh\necho Kubernetes " + version + "\n"
	for _, name := range []string{"kube-apiserver", "etcd", "kubectl"} {
		Expect(files.WriteHeader(&tar.Header{Name: "controller-tools/envtest/" + name, Mode: 0o755, Size: int64(len(program))})).To(Succeed())
		Expect(files.Write([]byte(program))).To(Equal(len(program)))
	}
	Expect(files.Close()).To(Succeed())
	Expect(zipped.Close()).To(Succeed())
	return archive.Bytes()
}

var _ = Describe("FindBinaries", func() {
	var (
		home      string
		options   envtest.BinaryOptions
		log       *strings.Builder
		releases  *httptest.Server
		downloads atomic.Int32
		deliver   func(w http.ResponseWriter, r *http.Request, archive []byte)
	)
	find := func(ctx context.Context) envtest.Binaries {
		GinkgoHelper()
		found, err := envtest.FindBinaries(ctx, options)
		Expect(err).NotTo(HaveOccurred())
		return found
	}
	cached := func(shelf, version, program string) string {
		return filepath.Join(home, "cache/k8s", shelf, version+"-"+platform, "bin", program)
	}
	// fakeConda installs Kubernetes 1.34.3, and records its arguments.
	fakeConda := func(tool string) {
		packages := fakePrograms(filepath.Join(home, "packages"), "1.34.3", "kube-controller-manager")
		writeScript(filepath.Join(home, "path", tool), fmt.Sprintf(`PATH=/bin:/usr/bin; echo "$@" >%q; mkdir -p "$5" && cp -R %q "$5/bin"`, home+"/arguments", packages))
	}
	// fakeGo builds an etcd that holds the module and the settings that it was built with.
	fakeGo := func(dir string) {
		writeScript(dir+"/go", `PATH=/bin:/usr/bin; cd "$3" && { cat go.mod; echo "$GOOS $GOFLAGS"; } >etcd && chmod +x etcd`)
	}
	built := MatchRegexp(`/cache/k8s/etcd/3\.6\.\d+-` + platform + `/etcd$`)

	BeforeEach(func() {
		downloads.Store(0)
		deliver = func(w http.ResponseWriter, _ *http.Request, archive []byte) { _, _ = w.Write(archive) }
		releases = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if version, ok := strings.CutPrefix(r.URL.Path, "/archive/"); ok {
				downloads.Add(1)
				deliver(w, r, releaseArchive(version))
				return
			}
			fmt.Fprintln(w, "releases:")
			for _, v := range []string{"v1.33.0", "v1.34.2", "v1.34.10", "v1.34.11-rc.0", "v1.35.0"} {
				fmt.Fprintf(w, "  %s:\n    envtest-%[1]s-%s.tar.gz: {hash: %x, selfLink: 'http://%s/archive/%[1]s'}\n", v, platform, sha512.Sum512(releaseArchive(v)), r.Host)
			}
		}))
		DeferCleanup(releases.Close)
		home, log = GinkgoT().TempDir(), &strings.Builder{}
		options = envtest.BinaryOptions{Log: log}
		for name, value := range map[string]string{
			"HOME": home, "XDG_DATA_HOME": "", "PATH": home + "/path",
			"RECONBENCH_CACHE_DIR": home + "/cache", "RECONBENCH_RELEASE_INDEX": releases.URL, "RECONBENCH_BINARY_SOURCE": "",
			"KUBEBUILDER_ASSETS": "", "TEST_ASSET_ETCD": "", "TEST_ASSET_KUBE_APISERVER": "", "TEST_ASSET_KUBE_CONTROLLER_MANAGER": "",
		} {
			GinkgoT().Setenv(name, value)
		}
		fakeGo(home + "/path")
	})

	It("takes the environment first, and TEST_ASSET_* before KUBEBUILDER_ASSETS", func(ctx context.Context) {
		find(ctx)
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", fakePrograms(home+"/assets", "1.31.0"))
		GinkgoT().Setenv("TEST_ASSET_ETCD", fakePrograms(home+"/other", "1.31.0")+"/etcd")
		Expect(find(ctx)).To(Equal(envtest.Binaries{APIServer: home + "/assets/kube-apiserver", Etcd: home + "/other/etcd"}))
	})

	It("passes over the environment, aloud, when another version was asked for", func(ctx context.Context) {
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", fakePrograms(home+"/assets", "1.31.0"))
		options.Version = "v1.31"
		Expect(find(ctx).APIServer).To(Equal(home + "/assets/kube-apiserver"))
		options.Version = "1.33.0"
		Expect(find(ctx).APIServer).To(Equal(cached("release", "1.33.0", "kube-apiserver")))
		Expect(log.String()).To(ContainSubstring("is 1.31.0, not 1.33.0"))
	})

	It("uses setup-envtest's cache, whatever the source", func(ctx context.Context) {
		theirs, err := crenvtest.SetupEnvtestDefaultBinaryAssetsDirectory()
		Expect(err).NotTo(HaveOccurred())
		fakePrograms(filepath.Join(theirs, "1.35.0-"+platform), "1.35.0")
		dir := fakePrograms(filepath.Join(theirs, "1.34.1-"+platform), "1.34.1")
		options.Source = envtest.SourceConda
		Expect(find(ctx).Etcd).To(Equal(dir + "/etcd"))
	})

	It("downloads the latest stable patch once, however many race for it", func(ctx context.Context) {
		var racers errgroup.Group
		for range 4 {
			racers.Go(func() error { _, err := envtest.FindBinaries(ctx, envtest.BinaryOptions{}); return err })
		}
		Expect(racers.Wait()).To(Succeed())
		Expect(find(ctx).Etcd).To(Equal(cached("release", "1.34.10", "etcd")))
		Expect(downloads.Load()).To(BeEquivalentTo(1))
	})

	It("refuses an archive with the wrong checksum", func(ctx context.Context) {
		deliver = func(w http.ResponseWriter, _ *http.Request, archive []byte) { _, _ = w.Write(append(archive, 0)) }
		Expect(envtest.FindBinaries(ctx, options)).Error().To(MatchError(ContainSubstring("checksum")))
		Expect(filepath.Glob(home + "/cache/k8s/*/*")).To(BeEmpty())
	})

	It("recovers from an interrupted install", func(ctx context.Context) {
		interrupted, interrupt := context.WithCancel(ctx)
		defer interrupt()
		deliver = func(w http.ResponseWriter, r *http.Request, archive []byte) {
			if downloads.Load() == 1 {
				interrupt()
				<-r.Context().Done()
			}
			_, _ = w.Write(archive)
		}
		Expect(envtest.FindBinaries(interrupted, options)).Error().To(MatchError(context.Canceled))
		leftover := fakePrograms(home+"/cache/k8s/staging/1/install/bin", "1.34.10")
		Expect(find(ctx).Etcd).To(Equal(cached("release", "1.34.10", "etcd")))
		Expect(leftover).NotTo(BeADirectory())
	})

	It("falls back on conda-forge alone, with whichever installer is there", func(ctx context.Context) {
		releases.Close()
		fakeConda("conda")
		Expect(find(ctx).APIServer).To(Equal(cached("conda", "1.34.3", "kube-apiserver")))
		Expect(os.ReadFile(home + "/arguments")).To(HaveSuffix(" --override-channels --channel conda-forge kubernetes-server=1.34\n"))
	})

	It("builds etcd once in place of conda-forge's, whatever Go is set up for", func(ctx context.Context) {
		fakePrograms(filepath.Dir(cached("conda", "1.34.3", "etcd")), "1.34.3")
		GinkgoT().Setenv("GOOS", "plan9")
		GinkgoT().Setenv("GOFLAGS", "-mod=vendor")
		Expect(find(ctx).Etcd).To(built)
		Expect(os.ReadFile(find(ctx).Etcd)).To(And(ContainSubstring("go.etcd.io/etcd/server/v3 v3.6."), HaveSuffix(runtime.GOOS+" -mod=readonly\n")))
		Expect(strings.Count(log.String(), "building etcd 3.6")).To(Equal(1))
	})

	It("says what to do if there is no Go to build etcd with", func(ctx context.Context) {
		GinkgoT().Setenv("TEST_ASSET_KUBE_APISERVER", fakePrograms(home+"/assets", "1.34.0")+"/kube-apiserver")
		options.Source = envtest.SourceConda
		Expect(os.Remove(home + "/path/go")).To(Succeed())
		Expect(envtest.FindBinaries(ctx, options)).Error().To(MatchError(MatchRegexp(`(?s)"go": executable file not found.*Put Go on the PATH.*set TEST_ASSET_ETCD`)))
	})

	It("gets only the missing kube-controller-manager, and not from the official release", func(ctx context.Context) {
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", fakePrograms(home+"/assets", "1.34.0"))
		fakeConda("mamba")
		options.ControllerManager = true
		Expect(find(ctx)).To(Equal(envtest.Binaries{
			APIServer: home + "/assets/kube-apiserver", Etcd: home + "/assets/etcd", ControllerManager: cached("conda", "1.34.3", "kube-controller-manager"),
		}))
		Expect(downloads.Load()).To(BeZero())
	})

	It("keeps to the source that was chosen", func(ctx context.Context) {
		fakeConda("micromamba")
		GinkgoT().Setenv("RECONBENCH_BINARY_SOURCE", "conda")
		Expect(find(ctx).APIServer).To(Equal(cached("conda", "1.34.3", "kube-apiserver")))
		options.Source, options.Version = envtest.SourceDownload, "1.30"
		Expect(envtest.FindBinaries(ctx, options)).Error().To(MatchError(ContainSubstring("lists no Kubernetes 1.30")))
		Expect(os.ReadFile(home + "/arguments")).To(ContainSubstring("=1.34"))
	})

	It("says what it tried and what to do", func(ctx context.Context) {
		releases.Close()
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", home+"/empty")
		Expect(envtest.FindBinaries(ctx, options)).Error().To(MatchError(MatchRegexp(
			`(?s)empty/etcd is missing.*the caches.*the official release.*refused.*none of micromamba.*Set KUBEBUILDER_ASSETS`)))
	})

	It("refuses bad settings", func() {
		for _, version := range []string{"latest", "1", "1.34.x", "1.34 etcd", "../1.34", "1.034"} {
			Expect(envtest.BinaryOptions{Version: version}.Validate()).To(MatchError(ContainSubstring("write it as 1.34")))
		}
		GinkgoT().Setenv("RECONBENCH_BINARY_SOURCE", "apt")
		Expect(options.Validate()).To(MatchError(`unknown RECONBENCH_BINARY_SOURCE "apt": use auto, download or conda`))
	})
})
