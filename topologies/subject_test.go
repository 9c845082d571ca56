package topologies_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/ports"
	"github.com/reconbench/reconbench/topologies"
)

const serveArgument = "serve-as-subject"

// serveAsSubject stops when its input closes, so that it cannot outlive the suite.
func serveAsSubject(side, kubeconfig, metrics, pprof string) error {
	t, err := topologies.Parse(side)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
	}()
	options := topologies.ServeOptions{Kubeconfig: kubeconfig, MetricsAddr: metrics, PprofAddr: pprof, Log: os.Stderr}
	return topologies.Serve(ctx, t.WithReaperInterval(200*time.Millisecond), options)
}

// subject is a topology in a process of its own.
type subject struct {
	metricsAddr, pprofAddr string
	stop                   func()
}

// launch starts a side with a quick wait and, unless it says otherwise, no reaper to blur the request counts.
func launch(side string) *subject {
	GinkgoHelper()
	side += ",wait-interval=25ms"
	if !strings.Contains(side, "reaper=") {
		side += ",reaper=false"
	}
	s := &subject{metricsAddr: reserveAddr(), pprofAddr: reserveAddr()}
	self, err := os.Executable()
	Expect(err).NotTo(HaveOccurred())
	cmd := exec.Command(self, serveArgument, side, kubeconfig, s.metricsAddr, s.pprofAddr)
	cmd.Stderr = GinkgoWriter
	cmd.Env = append(os.Environ(), fmt.Sprint("GOGC=", lazyGC))
	stdin, err := cmd.StdinPipe()
	Expect(err).NotTo(HaveOccurred())
	Expect(cmd.Start()).To(Succeed())
	s.stop = sync.OnceFunc(func() {
		Expect(stdin.Close()).To(Succeed())
		Expect(cmd.Wait()).To(Succeed())
	})
	DeferCleanup(s.stop)
	return s
}

func start(side string) *subject {
	GinkgoHelper()
	s := launch(side)
	Eventually(s.ready).Should(Succeed())
	return s
}

func reserveAddr() string {
	GinkgoHelper()
	port, err := ports.Reserve()
	Expect(err).NotTo(HaveOccurred())
	return fmt.Sprint("127.0.0.1:", port)
}

func fetch(addr, path string) (string, error) {
	request, err := http.NewRequest(http.MethodGet, "http://"+addr+path, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Accept-Encoding", "identity") // compressing a scrape costs more than gathering it
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

func (s *subject) ready() error {
	_, err := fetch(s.metricsAddr, "/readyz")
	return err
}

// scrape is the text of /metrics.
type scrape string

func (s *subject) scrape() scrape {
	GinkgoHelper()
	text, err := fetch(s.metricsAddr, "/metrics")
	Expect(err).NotTo(HaveOccurred())
	return scrape(text)
}

// sum adds up the series of a family whose labels contain the given text.
func (s scrape) sum(family, labels string) (total int) {
	for line := range strings.Lines(string(s)) {
		if strings.HasPrefix(line, family+"{") && strings.Contains(line, labels) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			Expect(err).NotTo(HaveOccurred())
			total += int(value)
		}
	}
	return total
}

func (s *subject) functionReconciles() int {
	return s.scrape().sum("controller_runtime_reconcile_total", `-function"`)
}

func (s *subject) functionErrors() int {
	return s.scrape().sum("controller_runtime_reconcile_errors_total", `-function"`)
}

// quiet waits until the subject and the simulator have nothing in hand.
func (s *subject) quiet() {
	GinkgoHelper()
	last := -1
	Eventually(func() bool {
		if cluster.Busy() {
			return false
		}
		now, before := s.scrape(), last
		last = now.sum("controller_runtime_reconcile_total", "")
		waiting := now.sum("workqueue_depth", "") - now.sum("workqueue_depth", "readyPodQueue")
		return last == before && waiting == 0 && now.sum("controller_runtime_active_workers", "") == 0 && !cluster.Busy()
	}).MustPassRepeatedly(2).Should(BeTrue(), "the subject never went quiet")
}

// settle waits until the cluster is as the Functions and Environments ask, and the subject is quiet.
func (s *subject) settle() {
	GinkgoHelper()
	Eventually(func() []string {
		if cluster.Busy() { // this is free to ask, and an audit is eight lists
			return []string{"the simulator is busy"}
		}
		return problems()
	}).Should(BeEmpty())
	s.quiet()
}

// requests returns what subjects sent since the last call, watches aside, as "verb resource[/subresource]".
func requests() map[string]int {
	counts := map[string]int{}
	for _, r := range tap.Take().Requests {
		if r.Verb != "watch" && r.Resource != "" && r.Count > 0 {
			counts[strings.TrimSuffix(r.Verb+" "+r.Resource+"/"+r.Subresource, "/")] += int(r.Count)
		}
	}
	return counts
}
