package scaffold

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/unserved"
)

// namesFor completes what the trial told of a kind, from the operator's roles and its source. If the trial told only
// the group, they are the names of every resource that the roles have in it.
func (p *Project) namesFor(need unserved.Kind) (all []apiextensionsv1.CustomResourceDefinitionNames) {
	plurals := p.resourcesIn(need.Group)
	switch {
	case need.Kind != "":
		guess, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: need.Kind})
		named, _ := lists.Find(plurals, func(plural string) bool { return isPlural(plural, need.Kind) })
		return append(all, apiextensionsv1.CustomResourceDefinitionNames{Kind: need.Kind, Plural: cmp.Or(named, guess.Resource)})
	case need.Resource != "":
		plurals = []string{need.Resource}
	}
	words := slices.Concat(slices.Sorted(maps.Keys(p.program.Names)), p.program.TextsLike(kindName))
	for _, plural := range plurals {
		guess := strings.ToUpper(plural[:1]) + strings.TrimSuffix(plural[1:], "s")
		named, _ := lists.Find(words, func(word string) bool { return kindName.MatchString(word) && isPlural(plural, word) })
		all = append(all, apiextensionsv1.CustomResourceDefinitionNames{Kind: cmp.Or(named, guess), Plural: plural})
	}
	return all
}

var kindName = regexp.MustCompile(`^[A-Z][A-Za-z0-9]+$`)

func isPlural(plural, kind string) bool {
	kind = strings.ToLower(kind)
	return slices.Contains([]string{kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"}, plural) || plural == kind && !strings.HasSuffix(kind, "s")
}

// resourcesIn returns those of a group that the operator's roles name.
func (p *Project) resourcesIn(group string) (resources []string) {
	for _, role := range p.deployment.objects.Roles() {
		for _, rule := range role.Rules {
			if slices.Contains(rule.APIGroups, group) {
				resources = append(resources, rule.Resources...)
			}
		}
	}
	slices.Sort(resources)
	return slices.DeleteFunc(slices.Compact(resources), func(resource string) bool { return resource == "" || strings.ContainsAny(resource, "/*") })
}

// standIn returns a CRD that takes any object.
func standIn(need unserved.Kind, names apiextensionsv1.CustomResourceDefinitionNames, packages []apiPackage) *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: names.Plural + "." + need.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: need.Group, Names: names, Scope: scopeOf(names.Kind, packages),
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: need.Version, Served: true, Storage: true,
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			}},
		},
	}
	if apihelpers.IsProtectedCommunityGroup(need.Group) {
		crd.Annotations = map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, a stand-in for trials"}
	}
	return crd
}

var (
	rootMarker    = regexp.MustCompile(`\+genclient|\+kubebuilder:(resource|object:root)`)
	clusterMarker = regexp.MustCompile(`\+genclient:nonNamespaced|\+kubebuilder:resource:.*scope="?Cluster`)
	clusterName   = regexp.MustCompile(`^Cluster[A-Z]|Class$`)
)

// scopeOf goes by the markers above the kind's Go type, or by its name if the program has no such type.
func scopeOf(kind string, packages []apiPackage) apiextensionsv1.ResourceScope {
	declaration := regexp.MustCompile(`(?m)((?:^(?://.*)?\n)*)^type ` + kind + ` struct`)
	clusterWide := clusterName.MatchString(kind)
	for _, api := range packages {
		files, _ := os.ReadDir(api.dir) // The build has read it.
		for _, file := range files {
			text, _ := os.ReadFile(filepath.Join(api.dir, file.Name()))
			if !strings.Contains(string(text), "\ntype "+kind+" struct") {
				continue
			}
			if above := declaration.FindSubmatch(text); above != nil && rootMarker.Match(above[1]) {
				clusterWide = clusterMarker.Match(above[1])
			}
		}
	}
	if clusterWide {
		return apiextensionsv1.ClusterScoped
	}
	return apiextensionsv1.NamespaceScoped
}
