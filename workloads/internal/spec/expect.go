package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/history"
	"github.com/reconbench/reconbench/workloads/yamlfile"
)

type expectFile struct {
	Kind    string `yaml:"kind,required"`
	Name    string `yaml:"name"`
	AtLeast int    `yaml:"atLeast"`
	AtMost  int    `yaml:"atMost"`
	Field   string `yaml:"field"`
	Value   string `yaml:"value"`
	Kept    bool   `yaml:"kept"`
}

func (file expectFile) expectation(n *yamlfile.Node) (*history.Expectation, error) {
	checks := slices.DeleteFunc([]string{history.AtLeast, history.AtMost, history.HasField, history.Kept}, func(key string) bool { return n.Get(key) == nil })
	e := &history.Expectation{Kind: file.Kind, Name: file.Name, Check: history.AtLeast, Count: 1, Field: file.Field, Value: file.Value}
	if len(checks) > 0 {
		e.Check, e.Count = checks[0], file.AtLeast+file.AtMost
	}
	switch {
	case len(checks) > 1:
		return nil, n.Errorf("expect takes one of atLeast, atMost, field and kept, not both %s and %s", checks[0], checks[1])
	case e.Kind == "" || e.Kind[0] < 'A' || e.Kind[0] > 'Z':
		return nil, n.Errorf("kind must be a kind, such as Deployment, not %.80q", e.Kind)
	case e.Field == "" && (e.Check == history.HasField || e.Value != ""):
		return nil, n.Errorf("a value needs its field, such as spec.replicas")
	case e.Check == history.Kept && !file.Kept:
		return nil, n.Errorf("kept can only be true: for an object that must go, use atMost: 0")
	case e.Name == "" && (e.Check == history.HasField || e.Check == history.Kept):
		return nil, n.Errorf("%s needs the object's name, as NAMESPACE/NAME", e.Check)
	case e.Kind == "Secret" && e.Value != "" && strings.HasPrefix(e.Field, "data"):
		return nil, n.Errorf("the history conceals a Secret's values, so expect cannot compare one: write a rule for it")
	}
	return e, cmp.Or(within(n, history.AtLeast, file.AtLeast, 1, MaxObjects), within(n, history.AtMost, file.AtMost, 0, MaxObjects))
}

func expectNode(e history.Expectation) *node {
	var check *node
	switch {
	case e.Check == history.HasField:
		check = scalar(e.Check, e.Field)
	case e.Check == history.Kept:
		check = scalar(e.Check, true)
	case e.Check != history.AtLeast || e.Count != 1:
		check = scalar(e.Check, int64(e.Count))
	}
	return mapping("expect", scalar("kind", e.Kind), optional("name", e.Name), check, optional("value", e.Value))
}
