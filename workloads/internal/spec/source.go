package spec

import (
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/yamlfile"
	"github.com/reconbench/reconbench/workloads/internal/builtin"
)

func read(name string) (*yamlfile.Node, error) {
	return yamlfile.Library{What: "workload", Names: builtin.Workloads(), Bases: builtin.Bases(), Read: builtin.Read}.Load(name)
}

func isBuiltin(n *yamlfile.Node) bool {
	name, marked := strings.CutPrefix(strings.TrimSuffix(n.File, ".yaml"), yamlfile.BuiltinPrefix)
	return marked && slices.Contains(slices.Concat(builtin.Workloads(), builtin.Bases()), name)
}

// IsBuiltin reports whether the set is as a built-in workload has it.
func (s *Set) IsBuiltin() bool { return isBuiltin(s.Node) }
