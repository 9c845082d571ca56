// Package v1 holds the fission.io/v1 Function and Environment types.
//
// They are wire-compatible with Fission's, down to the zero values that a typed client sends, so that a full update
// through them changes an object exactly when one through Fission's own types would.
//
// +kubebuilder:object:generate=true
// +groupName=fission.io
package v1

//go:generate go tool controller-gen object crd:maxDescLen=0 paths=. output:crd:dir=crds
