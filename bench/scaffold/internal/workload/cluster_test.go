package workload_test

import (
	"context"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	crenvtest "sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/reconbench/reconbench/envtest"
	"github.com/reconbench/reconbench/workloads"
)

var started *envtest.Cluster

// cluster is shared, so each spec has kinds of its own.
var cluster = sync.OnceValue(func() *envtest.Cluster {
	var err error
	started, err = envtest.Start(context.Background(), envtest.Options{Controllers: envtest.None})
	Expect(err).NotTo(HaveOccurred())
	return started
})

var _ = AfterSuite(func() {
	if started != nil {
		Expect(started.Stop()).To(Succeed())
	}
})

// noSubject is the host of a run in which nothing is measured.
type noSubject struct{}

func (noSubject) Inject(context.Context, workloads.Fault) error { return nil }

func (noSubject) Settle(context.Context, time.Duration) error { return nil }

func planOf(path string, params map[string]string) *workloads.Plan {
	GinkgoHelper()
	spec, err := workloads.Load(path, params)
	Expect(err).NotTo(HaveOccurred())
	plan, err := spec.Plan(1)
	Expect(err).NotTo(HaveOccurred())
	return plan
}

// outcome is what the apiserver held after the phase churn.
type outcome struct {
	objects map[string]unstructured.Unstructured // by KIND/NAME
	updates map[string]int64                     // by the object's name
	created []string                             // the kinds of the operations of populate
}

// drive runs every phase on the apiserver, which fails if any request is refused.
func drive(ctx context.Context, path string) outcome {
	GinkgoHelper()
	plan := planOf(path, map[string]string{"objects": "3", "operations": "20", "rate": "500", "idle": "0s", "rest": "0s"})
	c, err := client.New(cluster().Config(), client.Options{})
	Expect(err).NotTo(HaveOccurred())
	session := startSession(ctx, plan)
	o := outcome{objects: map[string]unstructured.Unstructured{}, updates: map[string]int64{}}
	for i, phase := range plan.Phases {
		Expect(session.Drive(ctx, i, noSubject{})).To(Succeed())
		report, err := session.Checkpoint(ctx)
		Expect(err).NotTo(HaveOccurred())
		for _, op := range report.Operations {
			if strings.HasPrefix(op.Kind, "set-") {
				o.updates[op.Object[strings.LastIndexAny(op.Object, "/ ")+1:]]++
			} else if phase.Name == "populate" {
				o.created = append(o.created, op.Kind)
			}
		}
		for _, crd := range plan.CRDs {
			list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "shop.test/v1", "kind": crd.Spec.Names.Kind + "List"}}
			Expect(c.List(ctx, list)).To(Succeed())
			for _, item := range list.Items {
				if phase.Name == "churn" {
					o.objects[item.GetKind()+"/"+item.GetName()] = item
				}
				Expect(phase.Name).NotTo(Equal("drain"), "%s is left", item.GetName())
			}
		}
	}
	Expect(o.objects).NotTo(BeEmpty())
	Expect(o.updates).NotTo(BeEmpty())
	return o
}

func (o outcome) expectEachUpdateCounted() {
	GinkgoHelper()
	var total int64
	for name, object := range o.objects {
		total += o.updates[object.GetName()]
		Expect(object.GetGeneration()).To(Equal(1+o.updates[object.GetName()]), name)
	}
	Expect(total).To(BeNumerically(">", len(o.objects)))
}

func startSession(ctx context.Context, plan *workloads.Plan) *workloads.Session {
	GinkgoHelper()
	c, err := client.New(cluster().Config(), client.Options{})
	Expect(err).NotTo(HaveOccurred())
	Expect(crenvtest.InstallCRDs(cluster().Config(), crenvtest.CRDInstallOptions{CRDs: plan.CRDs, MaxTime: time.Minute})).Error().NotTo(HaveOccurred())
	for _, name := range plan.Namespaces {
		Expect(client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))).To(Succeed())
	}
	session, err := workloads.Start(ctx, cluster().Config(), plan)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(session.Stop)
	return session
}
