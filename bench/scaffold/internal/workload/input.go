// Package workload makes the default workload of an operator from its CRDs, its samples and the built-in kinds that it acts on.
package workload

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Input is what was found in an operator's project.
type Input struct {
	Controller
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// CRDPaths start at the workload file. There are none if only the subject has the CRDs.
	CRDPaths []string
	// Files are the candidate sample files, likeliest first.
	Files []File
	// Chosen is set if the user named the files.
	Chosen bool
	// Namespace is set if the operator watches only this one.
	Namespace string
}

// File is a sample file, with all its objects.
type File struct {
	Path    string
	Objects []*unstructured.Unstructured
	// replaced has the paths at which each object had a placeholder.
	replaced map[*unstructured.Unstructured][]string
}

// isPage reports whether the objects come from a Markdown file, where they are often fragments.
func isPage(path string) bool { return strings.HasSuffix(path, ".md") }
