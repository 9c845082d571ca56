package judge

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/workloads/internal/expr"
	"github.com/reconbench/reconbench/workloads/internal/spec"
)

// A stored history has digests in place of secret values, so a rule that reads one cannot be evaluated again. For such a
// rule the result is the observation: a running trial adds it to the event, and a later judge reads it from there.

// checkID tells one evaluation for a parent from the others.
type checkID struct {
	child *spec.Child
	uid   types.UID
	rule  string
}

func (a *audit) holdsByRecord(condition *expr.Program, id checkID) (bool, error) {
	key := fmt.Sprint(a.parent.ID, ": ", id.rule)
	if id.child != nil {
		key = fmt.Sprint(a.parent.ID, " ", id.child.Name, " ", id.uid, ": ", id.rule)
	}
	if !a.stored {
		delete(a.event.Unmet, key)
		if holds, err := a.evaluate(condition); !holds {
			a.event.Unmet = lists.With(a.event.Unmet, key, withoutValues(condition, err))
		}
	}
	reason, unmet := a.event.Unmet[key]
	if reason != "" {
		return false, errors.New(reason)
	}
	return !unmet, nil
}

// refsSeeSecret reports whether the refs of an object that exists may read a secret value.
func (j *Judge) refsSeeSecret(p *parent) bool {
	return j.concealed[p.live.GetUID()] || slices.ContainsFunc(p.Set.Refs, func(ref *spec.Ref) bool { return j.readsSecret[&ref.Program] })
}

var missingField = regexp.MustCompile(`: no such key: [-.\w]+$`)

// withoutValues keeps the commonest error. The others may quote the value that they are about.
func withoutValues(condition *expr.Program, err error) string {
	switch {
	case err == nil:
		return ""
	case missingField.MatchString(err.Error()):
		return err.Error()
	}
	return condition.Node.Errorf("it could not be evaluated, and the error is withheld because it may show a secret").Error()
}

// seesConcealed reports whether a parent's rules can see a secret value that was copied out of its Secret.
func (j *Judge) seesConcealed(p *parent) bool {
	if len(j.concealed) == 0 {
		return false
	}
	concealed := func(o *unstructured.Unstructured) bool { return o != nil && j.concealed[o.GetUID()] }
	return slices.ContainsFunc(j.withChildren(p), concealed) ||
		slices.ContainsFunc(p.targets, func(target *parent) bool { return concealed(target.live) })
}

var dataField = regexp.MustCompile(`\bdata\b`)

// rulesThatReadSecrets goes by their text. To take one too many costs only a longer history.
func rulesThatReadSecrets(sets []*spec.Set) map[*expr.Program]bool {
	found := map[*expr.Program]bool{}
	for _, set := range sets {
		variables := map[string]schema.GroupVersionKind{"self": set.Kind}
		add := func(programs ...*expr.Program) {
			for _, p := range programs {
				found[p] = p != nil && (p.Withheld || readsSecret(p.Source, variables))
			}
		}
		for _, ref := range set.Refs {
			variables[ref.Variable()] = ref.To.Kind
			add(&ref.Program)
		}
		for _, child := range set.Children {
			variables["child"], variables[child.Variable()] = child.Kind, child.Kind
			add(child.Required, child.Allowed)
			add(child.Rules...)
		}
		delete(variables, "child")
		add(set.Rules...)
	}
	return found
}

func readsSecret(source string, variables map[string]schema.GroupVersionKind) bool {
	for variable, kind := range variables {
		if kind == corev1.SchemeGroupVersion.WithKind("Secret") && strings.Contains(source, variable) && dataField.MatchString(source) {
			return true
		}
	}
	return false
}
