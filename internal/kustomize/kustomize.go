// Package kustomize renders a kustomization as `kustomize build` does, with no program installed.
package kustomize

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// IsKustomization reports whether dir is a folder that holds a kustomization.
func IsKustomization(dir string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && !info.IsDir()
	})
}

// Filter sees each file that kustomize reads, and returns what it is to read in its place.
type Filter func(path string, data []byte) ([]byte, error)

// Render returns the objects of the kustomization in dir. It fetches nothing, and runs no plugin and no helm.
func Render(dir string, filter Filter) ([]*unstructured.Unstructured, error) {
	// A relative path could be taken for the address of a repository.
	path, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	options := krusty.MakeDefaultOptions()
	// Some projects build with this flag, and it changes nothing for the others.
	options.LoadRestrictions = types.LoadRestrictionsNone
	disk := &localFiles{FileSystem: filesys.MakeFsOnDisk(), filter: filter}
	rendered, err := krusty.MakeKustomizer(options).Run(disk, path)
	if err := cmp.Or(disk.refusal, err); err != nil {
		return nil, fmt.Errorf("rendering the kustomization in %s: %w", dir, err)
	}
	var objects []*unstructured.Unstructured
	for _, resource := range rendered.Resources() {
		object := &unstructured.Unstructured{}
		data, err := resource.MarshalJSON()
		if err == nil {
			err = json.Unmarshal(data, &object.Object)
		}
		if err != nil {
			return nil, fmt.Errorf("the %s %s of the kustomization in %s: %w", resource.GetKind(), resource.GetName(), dir, err)
		}
		objects = append(objects, object)
	}
	return objects, nil
}
