package measure

import (
	"slices"
	"strings"

	"github.com/reconbench/reconbench/bench/internal/profiles"
)

const ownModule = "github.com/reconbench/reconbench"

// harnessOnly starts the names of the packages that the command links and the model's controllers do not import.
var harnessOnly = []string{
	ownModule + "/bench", ownModule + "/cmd/", ownModule + "/envtest", ownModule + "/internal/", ownModule + "/reports", ownModule + "/workloads",
	// Charts and the terminal.
	"gonum.org/", "codeberg.org/", "golang.org/x/image/", "encoding/gob", "html/template", "github.com/schollz/", "github.com/mattn/",
	// Rules.
	"github.com/google/cel-go/", "cel.dev/", "google.golang.org/genproto/", "google.golang.org/protobuf/reflect/protodesc",
	// The cluster, manifests and profiles.
	"k8s.io/apiserver/", "k8s.io/component-base/", "k8s.io/apiextensions-apiserver/pkg/client/", "k8s.io/kube-openapi/pkg/validation/strfmt",
	"k8s.io/kube-openapi/pkg/internal/third_party/govalidator", "sigs.k8s.io/kustomize/", "github.com/google/pprof/",
}

// dropHarness removes what the harness's packages allocated as they were initialized. A built-in side holds that only
// because it is served by the same program.
func (r *reader) dropHarness(p *profiles.Profile) {
	if r.module != ownModule {
		return
	}
	p.Stacks = slices.DeleteFunc(p.Stacks, func(s profiles.Stack) bool {
		i := slices.IndexFunc(s.Frames, func(f *profiles.Frame) bool { return strings.HasPrefix(f.Function, "runtime.doInit") })
		return i > 0 && slices.ContainsFunc(harnessOnly, func(prefix string) bool { return strings.HasPrefix(s.Frames[i-1].Function, prefix) })
	})
}
