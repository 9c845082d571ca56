package spec

import (
	"bytes"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/kustomize/kyaml/yaml"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// File is a file's name and content.
type File struct {
	Name string
	Data []byte
}

// Files returns a spec whose phases are entries as a workload file of that name, and then the files that go beside it:
// its CRDs, and its entries if the workload file would be too large with them.
func (s *Spec) Files(name, stem string) ([]File, error) {
	files := []File{{Name: name}}
	var crds []string
	if len(s.CRDs) > 0 {
		data, err := encodeCRDs(s.CRDs)
		if err != nil {
			return nil, fmt.Errorf("encoding the CRDs: %w", err)
		}
		files = append(files, File{stem + ".crds.yaml", data})
		crds = []string{Escape(files[1].Name)}
	}
	root := s.node(crds)
	var err error
	if files[0].Data, err = encode(root); err != nil || len(files[0].Data) <= yamlfile.MaxBytes {
		return files, err
	}
	for i, phase := range root.Get("phases").Items {
		entries, file := phase.Get("entries"), File{Name: fmt.Sprintf("%s.phase%d.yaml", stem, i+1)}
		if file.Data, err = encode(entries); err != nil {
			return nil, err
		}
		*entries, files = *yamlfile.Encode(entries.Key, file.Name), append(files, file)
	}
	files[0].Data, err = encode(root)
	return files, err
}

func encodeCRDs(crds []*crd) ([]byte, error) {
	documents, err := lists.TryMap(crds, func(c *crd) ([]byte, error) {
		typed := *c
		typed.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
		return sigsyaml.Marshal(typed)
	})
	return bytes.Join(documents, []byte("---\n")), err
}

func encode(n *yamlfile.Node) ([]byte, error) {
	return yaml.MarshalWithOptions(toYAML(n, false), &yaml.EncoderOptions{SeqIndent: yaml.WideSequenceStyle})
}

// toYAML puts each entry on one line.
func toYAML(n *yamlfile.Node, oneLine bool) *yaml.Node {
	out := &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	switch n.Kind {
	case yamlfile.Null:
		out.Value = "null"
	case yamlfile.Scalar:
		if _, isText := n.Value.(string); isText {
			out.Tag = "!!str"
		}
		if oneLine && strings.ContainsAny(n.Text, "\n\u0085\u2028\u2029") {
			out.Style = yaml.DoubleQuotedStyle
		}
		if n.Tagged {
			out.Style |= yaml.TaggedStyle
		}
	case yamlfile.List:
		out.Kind = yaml.SequenceNode
		for _, item := range n.Items {
			out.Content = append(out.Content, toYAML(item, oneLine || n.Key == "entries" && n.File == ""))
		}
	case yamlfile.Mapping:
		out.Kind = yaml.MappingNode
		for _, item := range n.Items {
			out.Content = append(out.Content, toYAML(yamlfile.Encode("", item.Key), oneLine), toYAML(item, oneLine))
		}
		if oneLine {
			out.Style = yaml.FlowStyle
		}
	}
	return out
}
