package explore

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/internal/cases"
	"github.com/reconbench/reconbench/bench/scaffold"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/secret"
)

// examples returns the objects of the samples' kinds that the repository around dir shows. They lose their secret values,
// since a case's input goes into reports.
func examples(dir string, samples []*cases.Sample) ([]*unstructured.Unstructured, error) {
	found, err := scaffold.Examples(dir, lists.Map(samples, func(s *cases.Sample) string { return s.Kind.Kind }))
	for _, example := range found {
		concealed, _ := secret.Rewrite("", example.Object, func(name, text string) string {
			if len(secret.In(name, text)) > 0 {
				return secret.Placeholder
			}
			return text
		})
		example.Object = concealed.(map[string]any)
	}
	return found, err
}
