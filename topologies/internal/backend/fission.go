package backend

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// Fission is a typed client for fission.io/v1, built as a generated clientset is: one rate limit for both resources.
type Fission struct {
	rest   rest.Interface
	params runtime.ParameterCodec
}

// NewFission returns a client. The scheme must hold the v1 types.
func NewFission(cfg *rest.Config, scheme *runtime.Scheme) (*Fission, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.APIPath, cfg.GroupVersion = "/apis", &v1.GroupVersion
	cfg.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(cfg)
	return &Fission{rest: client, params: runtime.NewParameterCodec(scheme)}, err
}

// Functions returns the client for one namespace's Functions.
func (f *Fission) Functions(namespace string) *gentype.ClientWithList[*v1.Function, *v1.FunctionList] {
	return gentype.NewClientWithList("functions", f.rest, f.params, namespace,
		func() *v1.Function { return &v1.Function{} }, func() *v1.FunctionList { return &v1.FunctionList{} })
}

// Environments returns the client for one namespace's Environments.
func (f *Fission) Environments(namespace string) *gentype.ClientWithList[*v1.Environment, *v1.EnvironmentList] {
	return gentype.NewClientWithList("environments", f.rest, f.params, namespace,
		func() *v1.Environment { return &v1.Environment{} }, func() *v1.EnvironmentList { return &v1.EnvironmentList{} })
}
