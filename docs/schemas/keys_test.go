package schemas_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// tagsIn returns the tags of each struct in some packages that has yaml tags, by key. The structs are private, so this
// reads their source. One without a name goes by its path, such as subjectFile.Ready. An embedded one counts as a part
// of those that embed it, and by itself only if it is named.
func tagsIn(dirs, named []string) map[string]map[string]reflect.StructTag {
	GinkgoHelper()
	structs := map[string]map[string]reflect.StructTag{}
	embedded := map[string][]string{}
	var visit func(name string, t ast.Expr)
	visit = func(name string, t ast.Expr) {
		switch t := t.(type) {
		case *ast.ArrayType:
			visit(name, t.Elt)
		case *ast.StructType:
			tags := map[string]reflect.StructTag{}
			for _, field := range t.Fields.List {
				if inner, ok := field.Type.(*ast.Ident); ok && field.Names == nil {
					embedded[inner.Name] = append(embedded[inner.Name], name)
				}
				if field.Tag == nil {
					continue
				}
				tag := reflect.StructTag(strings.Trim(field.Tag.Value, "`"))
				if key, _, _ := strings.Cut(tag.Get("yaml"), ","); key != "" {
					tags[key], structs[name] = tag, tags
					visit(name+"."+field.Names[0].Name, field.Type)
				}
			}
		}
	}
	var paths []string
	for _, dir := range dirs {
		found, err := filepath.Glob(filepath.Join(repository, dir, "*.go"))
		Expect(err).NotTo(HaveOccurred())
		paths = append(paths, found...)
	}
	for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		Expect(err).NotTo(HaveOccurred())
		for node := range ast.Preorder(file) {
			if declared, ok := node.(*ast.TypeSpec); ok {
				visit(declared.Name.Name, declared.Type)
			}
		}
	}
	for inner, outers := range embedded {
		for _, outer := range outers {
			maps.Copy(structs[outer], structs[inner])
		}
		if !slices.Contains(named, inner) {
			delete(structs, inner)
		}
	}
	return structs
}

// propertiesAt follows a path such as workload/definitions/step to an object that is closed to other keys.
func propertiesAt(path string) map[string]any {
	GinkgoHelper()
	parts := strings.Split(path, "/")
	object := document(parts[0])
	for _, part := range parts[1:] {
		Expect(object).To(HaveKey(part))
		object = object[part].(map[string]any)
	}
	Expect(object).To(HaveKeyWithValue("additionalProperties", false), path)
	return object["properties"].(map[string]any)
}

var _ = DescribeTable("Each object of a schema describes the keys of the structs that read it",
	func(dirs []string, readers map[string][]string) {
		structs := tagsIn(dirs, slices.Concat(slices.Collect(maps.Values(readers))...))
		for path, names := range readers {
			tags := map[string]reflect.StructTag{}
			for _, name := range names {
				maps.Copy(tags, structs[name])
				delete(structs, name)
			}
			properties := propertiesAt(path)
			Expect(slices.Sorted(maps.Keys(properties))).To(Equal(slices.Sorted(maps.Keys(tags))), path)
			for key, property := range properties {
				Expect(property).To(HaveKey("description"), "%s: %s", path, key)
				if valid := strings.Fields(tags[key].Get("oneof")); len(valid) > 0 {
					listed := HaveKeyWithValue("enum", And(ContainElements(valid), ContainElement(BeNil()), HaveLen(len(valid)+1)))
					Expect(property).To(HaveKeyWithValue("anyOf", ContainElement(listed)), "%s: %s", path, key)
				}
			}
		}
		Expect(structs).To(BeEmpty(), "these structs have no schema")
	},
	Entry("subjects and gates", []string{"bench"}, map[string][]string{
		"subject":                      {"subjectFile"},
		"subject/properties/ready":     {"subjectFile.Ready"},
		"subject/definitions/endpoint": {"Endpoint"},
		"gate":                         {"gateFile"},
		"gate/definitions/cost":        {"costFile"},
		"gate/definitions/budget":      {"gateFile.Budgets"},
	}),
	Entry("topologies", []string{"topologies", "topologies/internal/config"}, map[string][]string{
		"topology":                                             {"topologyFile", "Config"},
		"topology/definitions/cache":                           {"Cache"},
		"topology/definitions/informers":                       {"Informers"},
		"topology/definitions/controller":                      {"Controller"},
		"topology/definitions/watch":                           {"Watch"},
		"topology/definitions/process":                         {"Process"},
		"topology/definitions/controller/properties/rateLimit": {"RateLimit"},
	}),
	Entry("workloads", []string{"workloads/internal/spec", "internal/fault"}, map[string][]string{
		"workload":                      {"workloadFile"},
		"workload/definitions/phase":    {"phaseFile"},
		"workload/definitions/set":      {"Set"},
		"workload/definitions/mutation": {"Mutation"},
		"workload/definitions/child":    {"Child"},
		"workload/definitions/step":     {"stepFile"},
		"workload/definitions/entry":    {"entryFile"},
		"workload/definitions/expect":   {"expectFile"},
		"workload/definitions/api":      {"API"},
		"workload/definitions/pods":     {"Pods"},
		"workload/definitions/when":     {"Trigger"},

		"workload/definitions/mutation/properties/pick": {"Pick"},
		"workload/definitions/child/properties/labels":  {"ParentLabels"},
		"workload/definitions/step/properties/hot":      {"Hot"},
	}),
)
