package workloads_test

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads"
)

const patience = time.Minute

// bench is a session on Widgets, its Host, and their controller. The controller acts only when a spec calls it, so
// each spec decides what it has and has not done.
type bench struct {
	*workloads.Session
	client.Client
	ctx         context.Context
	home, pages string // namespaces
	phase       int
	ownerRefs   bool

	file    bytes.Buffer
	writer  *history.Writer
	reports []workloads.Report

	mu       sync.Mutex
	calls    []string
	onInject func(workloads.Fault) error
}

func start(text string, set ...string) *bench {
	GinkgoHelper()
	return startWith(cluster().Config(), text, set...)
}

func startWith(config *rest.Config, text string, set ...string) *bench {
	GinkgoHelper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	DeferCleanup(cancel)
	b := &bench{Client: newClient(), ctx: ctx}
	b.home, b.pages = newNamespace(b), newNamespace(b)
	params := map[string]string{"home": b.home}
	for i := 0; i < len(set); i += 2 {
		params[set[i]] = set[i+1]
	}
	var err error
	b.writer = history.NewWriter(&b.file, history.NewSecrets([]byte("key")))
	b.Session, err = workloads.StartRecorded(ctx, config, mustPlan(widgets(text), params), workloads.Scope{}, history.NewLog(), b.writer)
	Expect(err).NotTo(HaveOccurred())
	// Whatever a spec does, its history must give the reports that it got.
	DeferCleanup(func() {
		Expect(workloads.Replay(bytes.NewReader(b.history()))).To(BeComparableTo(b.reports, sameInstant))
	})
	return b
}

// sameInstant leaves out the monotonic reading, which a file does not keep.
var sameInstant = cmp.Comparer(func(a, b time.Time) bool { return a.UnixNano() == b.UnixNano() })

// history ends the session, and returns its file.
func (b *bench) history() []byte {
	GinkgoHelper()
	b.Stop()
	Expect(b.writer.Close()).To(Succeed())
	return b.file.Bytes()
}

// populated starts a session whose first phase has made a theme and some Widgets, and has converged.
func populated(count int, phases string) *bench {
	GinkgoHelper()
	b := start(fmt.Sprintf("phases:\n- {name: populate, steps: [{create: theme}, {create: widget, count: %d}]}\n%s", count, phases))
	b.drive()
	b.reconcile()
	Expect(b.converge().Violations).To(BeEmpty())
	return b
}

func (b *bench) Settle(context.Context, time.Duration) error {
	b.note("settle")
	return nil
}

func (b *bench) Inject(_ context.Context, f workloads.Fault) error {
	b.note(string(f.Kind))
	if b.onInject == nil {
		return nil
	}
	return b.onInject(f)
}

func (b *bench) note(call string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls = append(b.calls, fmt.Sprint(call, " with ", len(b.list("Widget"))))
}

func (b *bench) drive() {
	GinkgoHelper()
	Expect(b.Drive(b.ctx, b.phase, b)).To(Succeed())
	b.phase++
}

func (b *bench) checkpoint() workloads.Report {
	GinkgoHelper()
	report, err := b.Checkpoint(b.ctx)
	Expect(err).NotTo(HaveOccurred())
	b.reports = append(b.reports, report)
	return report
}

func (b *bench) converge() workloads.Report {
	GinkgoHelper()
	Expect(b.WaitSatisfied(b.ctx)).To(Succeed())
	Expect(b.Satisfied()).To(BeTrue())
	return b.checkpoint()
}

func (b *bench) list(kind string) []unstructured.Unstructured {
	GinkgoHelper()
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "example.test/v1", "kind": kind + "List"}}
	Expect(b.List(b.ctx, list, client.InNamespace(b.home))).To(Succeed())
	return list.Items
}

// reconcile gives each Widget, or the named one, a page in another namespace.
func (b *bench) reconcile(only ...string) {
	GinkgoHelper()
	var theme corev1.Secret
	Expect(client.IgnoreNotFound(b.Get(b.ctx, types.NamespacedName{Namespace: b.home, Name: "theme-0"}, &theme))).To(Succeed())
	for _, widget := range b.list("Widget") {
		if len(only) > 0 && only[0] != widget.GetName() {
			continue
		}
		page := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: b.pages, Name: string(widget.GetUID())}}
		Expect(controllerutil.CreateOrUpdate(b.ctx, b, page, func() error {
			size, _, err := unstructured.NestedInt64(widget.Object, "spec", "size")
			page.Data = map[string]string{"size": fmt.Sprint(size), "colour": theme.Annotations["colour"]}
			page.Labels = map[string]string{"widget": widget.GetName(), "widgetNamespace": b.home, "widgetUid": string(widget.GetUID())}
			if b.ownerRefs {
				page.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(&widget, widget.GroupVersionKind())}
			}
			return err
		})).Error().NotTo(HaveOccurred())
	}
}

func (b *bench) removePages() {
	GinkgoHelper()
	Expect(b.DeleteAllOf(b.ctx, &corev1.ConfigMap{}, client.InNamespace(b.pages))).To(Succeed())
}

func (b *bench) setFinalizers(list string) {
	GinkgoHelper()
	for _, widget := range b.list("Widget") {
		Expect(b.Patch(b.ctx, &widget, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":`+list+`}}`)))).To(Succeed())
	}
}

func (b *bench) violation(kind, what string, expected any) OmegaMatcher {
	return And(HaveField("Kind", kind), HaveField("Object", fmt.Sprintf(what, b.home)), HaveField("Expected", expected))
}

func outcomes(report workloads.Report) []string {
	var all []string
	for _, op := range report.Operations {
		all = append(all, op.Kind+" "+op.Outcome)
	}
	return all
}

func endOf(op workloads.Operation) time.Time { return op.Planned.Add(op.Latency) }
