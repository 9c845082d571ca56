package trial

import (
	"context"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/process"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/reconbench/reconbench/internal/history"
)

var _ = It("releases the leader's lock in place, and leaves other leases held", func(ctx context.Context) {
	held := func(name string, owners ...metav1.OwnerReference) *coordinationv1.Lease {
		return &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: "own", Name: name, OwnerReferences: owners},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("first"), LeaseDurationSeconds: new(int32(15))},
		}
	}
	leader, child, foreign := held("leader"), held("child", metav1.OwnerReference{Name: "widget"}), held("foreign")
	older := &corev1.ConfigMap{ObjectMeta: leader.ObjectMeta}
	older.Annotations = map[string]string{resourcelock.LeaderElectionRecordAnnotationKey: `{"holderIdentity": "first"}`}
	t := &trial{ctx: ctx, admin: fake.NewClientBuilder().WithObjects(leader, child, foreign, older).Build()}
	t.elections.all = map[string]*election{}
	in := &instance{trial: t}
	in.latest.Store(&subject{})
	for name, changed := range map[string]bool{"leader": true, "child": true, "foreign": false} {
		in.noteLease(history.Request{Group: coordinationv1.GroupName, Namespace: "own", Name: name, Changed: changed})
	}

	Expect(t.releaseLeases(t.elections.all[""].leases)).To(Succeed())
	for _, o := range []client.Object{leader, child, foreign, older} {
		Expect(t.admin.Get(ctx, client.ObjectKeyFromObject(o), o)).To(Succeed())
	}
	Expect([]string{*leader.Spec.HolderIdentity, *child.Spec.HolderIdentity, *foreign.Spec.HolderIdentity}).To(Equal([]string{"", "first", "first"}))
	Expect(older.Annotations[resourcelock.LeaderElectionRecordAnnotationKey]).To(MatchJSON(`{"holderIdentity": ""}`))
})

var _ = It("counts the files that processes of one program share once", func() {
	t := &trial{}
	for _, p := range []struct {
		program     string
		peak, files uint64
	}{{"bundle", 70, 50}, {"bundle", 65, 52}, {"bundle", 0, 0}, {"webhook", 30, 20}} {
		in := &instance{own: &result.Phase{PeakRSS: p.peak}, usage: process.Usage{Files: p.files, Program: p.program}}
		t.instances = append(t.instances, in)
	}
	Expect(t.peakMemory()).To(BeEquivalentTo(20 + 13 + 52 + 30))
})
