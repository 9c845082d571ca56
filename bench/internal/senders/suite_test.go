package senders_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/profiles"
	"github.com/reconbench/reconbench/bench/internal/senders"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

func TestSenders(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "senders")
}

const (
	module            = "example.com/op"
	controllerRuntime = "sigs.k8s.io/controller-runtime/pkg/"
)

// stack has some functions of libraries, called from lines of the subject's, innermost first.
func stack(functions []string, lines ...int64) profiles.Stack {
	var s profiles.Stack
	for _, function := range functions {
		s.Frames = append(s.Frames, profiles.NewFrame(function, "library.go", 1))
	}
	for _, line := range lines {
		s.Frames = append(s.Frames, profiles.NewFrame(module+"/app.Reconcile", module+"/app/app.go", line))
	}
	return s
}

func sending(outer ...string) []string {
	return append([]string{"net/http.send", "k8s.io/client-go/rest.(*Request).request", "k8s.io/client-go/rest.(*Request).Do"}, outer...)
}

// calling is a goroutine that waits in a method of controller-runtime's client.
func calling(method string, lines ...int64) profiles.Stack {
	return stack(sending(controllerRuntime+"client.(*typedClient)."+method), lines...)
}

// recording is a made-up trial with the one phase "work".
type recording struct {
	*senders.Sampler
	source senders.Source
	trial  result.Trial
	now    time.Duration
}

// newRecording takes the statements of a function, one a line from line 3. With none, the source is unknown.
func newRecording(seed uint64, statements ...string) *recording {
	GinkgoHelper()
	r := &recording{Sampler: senders.NewSampler(seed, false), source: senders.Source{Module: module}}
	r.trial.Phases = []result.Phase{{Name: "work", API: &result.APICost{}}}
	r.NextPhase()
	if len(statements) > 0 {
		root := GinkgoT().TempDir()
		Expect(os.Mkdir(filepath.Join(root, "app"), 0o755)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(root, "go.mod"), []byte("module "+module+"\n"), 0o644)).To(Succeed())
		text := "package app\nfunc Reconcile() {\n" + strings.Join(statements, "\n") + "\n}\n"
		Expect(os.WriteFile(filepath.Join(root, "app", "app.go"), []byte(text), 0o644)).To(Succeed())
		r.source = senders.FindSource(module, filepath.Join(root, "app"))
	}
	return r
}

// send makes a request, during which some goroutines wait.
func (r *recording) send(q history.Request, waiting ...profiles.Stack) {
	api := r.trial.Phases[0].API
	api.Requests = append(api.Requests, result.Requests{Verb: q.Verb, Group: result.CoreGroup, Resource: q.Resource, Count: 1})
	r.now += time.Second
	if h, picked := r.Pick(q); picked {
		h.At = r.now
		r.Add(h, &profiles.Profile{Stacks: slices.Concat(waiting, []profiles.Stack{stack([]string{"time.Sleep"}, 99)})})
	}
}

var update = history.Request{Verb: "update", Resource: "pods", Status: http.StatusOK, Changed: true}

// reconcile makes an update from each of some chains of lines, a number of times.
func (r *recording) reconcile(times int, chains ...[]int64) *recording {
	for range times {
		for _, lines := range chains {
			r.send(update, calling("Update", lines...))
		}
	}
	return r
}

func at(lines ...int64) []int64 { return lines }

func (r *recording) trace() *senders.Trace {
	GinkgoHelper()
	data, err := json.Marshal(r.Record(r.source))
	Expect(err).NotTo(HaveOccurred())
	trace, err := senders.Read(data, r.trial, module)
	Expect(err).NotTo(HaveOccurred())
	return trace
}

func anyKind(senders.Kind) bool { return true }

var all = senders.Query{Kind: anyKind, Phase: result.AllPhases}
