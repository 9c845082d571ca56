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
)

func TestStopDropsABacklogButForItsSecrets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := &Observer{log: history.NewLog(), judge: judge.New(judge.Rules{}), writer: history.NewWriter(io.Discard, history.NewSecrets(nil))}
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
