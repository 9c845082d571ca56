package workloads_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	fissionv1 "github.com/reconbench/reconbench/topologies/api/v1"
	"github.com/reconbench/reconbench/workloads"
	"github.com/reconbench/reconbench/workloads/internal/builtin"
	"github.com/reconbench/reconbench/workloads/internal/plan"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// brief keeps a built-in workload small enough for a test.
func brief(name string) map[string]string {
	if name == "scale" {
		return map[string]string{"functions": "30", "operations": "20"}
	}
	return nil
}

// ofExecutor lists the built-in workloads of Functions and Environments, which are the kinds that have types and CRDs here.
func ofExecutor() []string {
	return slices.DeleteFunc(builtin.Workloads(), func(name string) bool { return strings.HasPrefix(name, "trigger") })
}

// eachFissionWrite calls visit with each operation on a Function or an Environment that exists, and with the whole
// object as the plan then has it.
func eachFissionWrite(name string, set map[string]string, visit func(op *plan.Op, whole []byte)) {
	GinkgoHelper()
	objects, visited := map[*plan.Object][]byte{}, 0
	for _, e := range operations(expand(name, set, 1).Phases...) {
		switch op := e.Op; {
		case op.Object.Set.Kind.Group != fissionv1.GroupVersion.Group || op.Child != nil:
			continue
		case op.Verb == spec.Create || op.Verb == spec.Delete:
			objects[op.Object] = op.Body
		case op.Body == nil || objects[op.Object] == nil:
			continue
		default:
			var err error
			objects[op.Object], err = jsonpatch.MergePatch(objects[op.Object], op.Body)
			Expect(err).NotTo(HaveOccurred())
		}
		visit(e.Op, objects[e.Op.Object])
		visited++
	}
	Expect(visited).To(BeNumerically(">", 5))
}

func survivesRoundTrip(op *plan.Op, whole []byte) bool {
	GinkgoHelper()
	var typed any = &fissionv1.Function{}
	if op.Object.Set.Kind.Kind == "Environment" {
		typed = &fissionv1.Environment{}
	}
	Expect(json.Unmarshal(whole, typed)).To(Succeed())
	again, err := json.Marshal(typed)
	Expect(err).NotTo(HaveOccurred())
	return jsonpatch.Equal(whole, again)
}

var _ = Describe("The built-in workloads", func() {
	It("each say their question, and go from an idle phase to a drained cluster", func() {
		all, err := workloads.Builtins()
		Expect(all, err).To(HaveLen(len(builtin.Workloads())))
		for _, b := range all {
			Expect(b.Question).To(HaveSuffix("?"))
			Expect(b.Params).To(HaveKeyWithValue("idle", "1s"))
			phases := expand(b.Name, brief(b.Name), 1).Phases
			Expect(operations(phases[0])).To(BeEmpty())
			Expect([]string{phases[0].Name, phases[len(phases)-1].Name}).To(Equal([]string{"idle", "drain"}))
			exists := map[*plan.Object]bool{}
			for _, e := range operations(phases...) {
				if e.Op.Child == nil && e.Op.Verb != spec.Update {
					exists[e.Op.Object] = e.Op.Verb == spec.Create
				}
			}
			Expect(exists).To(HaveEach(false), b.Name)
		}
	})

	It("send specs that survive a typed client's round trip, unless they are sparse", func() {
		for _, name := range ofExecutor() {
			eachFissionWrite(name, brief(name), func(op *plan.Op, whole []byte) {
				Expect(whole == nil || survivesRoundTrip(op, whole)).To(BeTrue(), "%s: %s", name, whole)
			})
		}
		eachFissionWrite("function-churn", map[string]string{"sparse": "true"}, func(op *plan.Op, whole []byte) {
			Expect(whole != nil && op.Object.Set.Name == "function" && survivesRoundTrip(op, whole)).To(BeFalse(), "%s", whole)
		})
	})

	entries := []TableEntry{Entry("function-churn, sparse", "function-churn", map[string]string{"sparse": "true", "functions": "6", "operations": "10"})}
	for _, name := range ofExecutor() {
		entries = append(entries, Entry(name, name, brief(name)))
	}
	DescribeTable("are accepted by Fission's own CRDs, with no field pruned or added", func(ctx SpecContext, name string, set map[string]string) {
		if os.Getenv("RECONBENCH_REFERENCE_DIR") == "" {
			Skip("set RECONBENCH_REFERENCE_DIR to a folder that holds Fission's CRDs in crds/")
		}
		c := newClient()
		c = client.NewNamespacedClient(c, newNamespace(c))
		eachFissionWrite(name, set, func(op *plan.Op, whole []byte) {
			stored, sent := &unstructured.Unstructured{}, &unstructured.Unstructured{}
			stored.SetGroupVersionKind(op.Object.Set.Kind)
			stored.SetName(op.Object.Name)
			switch patch := client.RawPatch(types.MergePatchType, op.Body); {
			case op.Verb == spec.Delete:
				Expect(c.Delete(ctx, stored)).To(Succeed())
				return
			case op.Verb == spec.Create:
				Expect(stored.UnmarshalJSON(op.Body)).To(Succeed())
				Expect(c.Create(ctx, stored)).To(Succeed())
			case op.Mutation.Subresource != "":
				Expect(c.SubResource(op.Mutation.Subresource).Patch(ctx, stored, patch)).To(Succeed())
			default:
				Expect(c.Patch(ctx, stored, patch)).To(Succeed())
			}
			Expect(sent.UnmarshalJSON(whole)).To(Succeed())
			Expect([]any{stored.Object["spec"], stored.Object["status"]}).To(Equal([]any{sent.Object["spec"], sent.Object["status"]}))
		})
	}, entries)
})
