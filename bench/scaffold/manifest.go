package scaffold

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconbench/reconbench/bench/internal/manifests"
	"github.com/reconbench/reconbench/internal/yamlfile"
)

// manifest is a file that may hold Kubernetes objects. It is parsed only if it mentions a kind that is looked for.
type manifest struct {
	path     string
	mentions func() mentions
	read     func() (manifests.List, error)
	// failure is set once it was needed and could not be read.
	failure error
}

// mentions is what a file's text seems to hold: kinds and API groups of objects, and the plurals of CRDs.
type mentions struct{ kinds, groups, plurals []string }

func (r *repository) manifest(name string) *manifest {
	m := &manifest{path: name, mentions: sync.OnceValue(func() mentions { return mentionsIn(r.abs(name)) })}
	m.read = sync.OnceValues(func() (found manifests.List, _ error) {
		found, m.failure = yamlfile.ManifestReader{CustomKinds: r.customKinds}.Read(r.abs(name))
		return found, m.failure
	})
	return m
}

var (
	kindField   = regexp.MustCompile(`kind["']?\s*:\s*["']?(\w+)`)
	groupField  = regexp.MustCompile(`apiVersion["']?\s*:\s*["']?([\w.-]+)/`)
	pluralField = regexp.MustCompile(`plural["']?\s*:\s*["']?(\w+)`)
)

// mentionsIn finds none in a file that cannot be read.
func mentionsIn(name string) mentions {
	data, err := yamlfile.ReadFile(name, yamlfile.MaxManifestBytes)
	if err != nil {
		return mentions{}
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	var found mentions
	for field, values := range map[*regexp.Regexp]*[]string{kindField: &found.kinds, groupField: &found.groups, pluralField: &found.plurals} {
		for _, match := range field.FindAllSubmatch(text, -1) {
			*values = append(*values, string(match[1]))
		}
	}
	// The items of a list from the API have no kind of their own.
	for _, kind := range found.kinds {
		if item, isList := strings.CutSuffix(kind, "List"); isList {
			found.kinds = append(found.kinds, item)
		}
	}
	return found
}

var helmTemplate = regexp.MustCompile(`(^|/)templates/`)

func (m *manifest) mayHold(kinds ...string) bool {
	return !helmTemplate.MatchString(m.path) && slices.ContainsFunc(kinds, func(kind string) bool { return slices.Contains(m.mentions().kinds, kind) })
}

// mayHoldGroup finds an object whose kind is misspelt.
func (m *manifest) mayHoldGroup(group string) bool {
	return !helmTemplate.MatchString(m.path) && slices.Contains(m.mentions().groups, group)
}

// objects returns those of some kinds, and none if the file cannot be read.
func (m *manifest) objects(kinds ...string) manifests.List {
	if !m.mayHold(kinds...) {
		return nil
	}
	all, _ := m.read()
	return all.Of(kinds...)
}

// typeErrors says what is wrong with each built-in object that has a value of the wrong type.
func typeErrors(all manifests.List) (why []string) {
	for _, o := range all {
		if builtin, err := scheme.Scheme.New(o.GroupVersionKind()); err == nil {
			// The JSON decoder names the field, which the converter does not.
			data, _ := o.MarshalJSON() // It was read from JSON.
			if err := json.Unmarshal(data, builtin); err != nil {
				why = append(why, fmt.Sprintf("the %s %s is not valid: %v", o.GetKind(), o.GetName(), err))
			}
		}
	}
	return why
}

// named returns the files that a flag names, and those in and below the folders that it names.
func (r *repository) named(flag string, typedPaths []string) ([]*manifest, error) {
	var all []*manifest
	for _, typedPath := range typedPaths {
		top, err := r.locate(flag, typedPath)
		if err != nil {
			return nil, err
		}
		err = filepath.WalkDir(r.abs(top), func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && (name == r.abs(top) || yamlfile.IsManifestName(name)) {
				all = append(all, r.manifest(relative(r.root, name)))
				_, err = all[len(all)-1].read()
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", flag, typedPath, err)
		}
	}
	return all, nil
}
