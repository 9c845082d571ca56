package observer

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/internal/judge"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

func TestStopDropsABacklogButForItsSecrets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, err := judge.New(&plan.Plan{Spec: &spec.Spec{}}, nil, time.Now(), nil)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		o := &Observer{log: history.NewLog(), judge: j, writer: history.NewWriter(io.Discard, history.NewSecrets(nil))}
		o.ctx, o.fail = context.WithCancelCause(t.Context())
		add := func(kind, name string) {
			o.log.Add(history.Event{Change: &history.Change{Ref: history.Ref{Kind: kind, Name: name}, Object: history.Object{}}})
		}
		add("ConfigMap", "late")
		add("Secret", "late")
		time.Sleep(2 * lateChange)
		add("ConfigMap", "fresh")
		o.Stop()
		NewWithT(t).Expect(o.writer.Progress().Objects).To(BeEquivalentTo(2))
	})
}
