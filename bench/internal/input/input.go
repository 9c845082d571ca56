// Package input decodes subject, gate and claims files, which share one format version.
package input

import "github.com/reconbench/reconbench/workloads/yamlfile"

const newestFormat = 1

// Read decodes the file at path, and returns its root for errors that name a line.
func Read[T any](path string, into *T) (*yamlfile.Node, error) {
	root, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return root, Decode(root, into)
}

// Decode checks a file's format first, because a newer one may have keys that are unknown here.
func Decode[T any](root *yamlfile.Node, into *T) error {
	format := newestFormat
	if err := root.Get("format").Decode(&format); err != nil {
		return err
	}
	if format != newestFormat {
		return root.Get("format").Errorf("this reconbench reads format %d, not %d: correct it, or use a newer reconbench", newestFormat, format)
	}
	return root.Decode(into)
}
