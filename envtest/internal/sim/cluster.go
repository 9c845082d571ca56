package sim

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	batchclient "k8s.io/client-go/kubernetes/typed/batch/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	storageclient "k8s.io/client-go/kubernetes/typed/storage/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/reconbench/reconbench/internal/address"
)

// cluster is the loops' access to the apiserver.
type cluster struct {
	scope     Scope
	ranges    address.Ranges
	core      coreclient.CoreV1Interface
	apps      appsclient.AppsV1Interface
	batch     batchclient.BatchV1Interface
	classes   storageclient.StorageClassInterface
	dynamic   dynamic.Interface
	meta      metadata.Interface
	discovery *discovery.DiscoveryClient
	serverCA  []byte

	pods     *mirror[*corev1.Pod]
	nodes    *mirror[*corev1.Node]
	services *mirror[*corev1.Service]
	claims   *mirror[*corev1.PersistentVolumeClaim]
	volumes  *mirror[*corev1.PersistentVolume]
	crds     *mirror[*apiextensionsv1.CustomResourceDefinition]

	// These run only with the controllers.
	replicaSets  *mirror[*appsv1.ReplicaSet]
	deployments  *mirror[*appsv1.Deployment]
	statefulSets *mirror[*appsv1.StatefulSet]
	daemonSets   *mirror[*appsv1.DaemonSet]
	revisions    *mirror[*appsv1.ControllerRevision]
	jobs         *mirror[*batchv1.Job]
	namespaces   *mirror[*corev1.Namespace]
	accounts     *mirror[*corev1.ServiceAccount]
	tokens       *mirror[*corev1.Secret] // only those of that type
	priorities   *mirror[*metav1.PartialObjectMetadata]
}

func connect(cfg *rest.Config, o Options) (*cluster, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.UserAgent = "reconbench-simulator"
	cfg.ContentType = runtime.ContentTypeProtobuf
	cfg.DisableCompression = true
	kube, kubeErr := kubernetes.NewForConfig(cfg)
	extensions, extensionsErr := crdclient.NewForConfig(cfg)
	meta, metaErr := metadata.NewForConfig(cfg)
	untyped, untypedErr := dynamic.NewForConfig(cfg)
	if err := cmp.Or(kubeErr, extensionsErr, metaErr, untypedErr); err != nil {
		return nil, err
	}
	scope, core, apps, batch := o.Scope, kube.CoreV1(), kube.AppsV1(), kube.BatchV1()
	c := &cluster{
		scope: scope, ranges: o.Ranges, core: core, apps: apps, batch: batch, classes: kube.StorageV1().StorageClasses(),
		dynamic: untyped, meta: meta, discovery: kube.DiscoveryClient, serverCA: cfg.CAData,

		pods:     scoped(scope, &corev1.Pod{}, core.Pods(""), childKeys),
		nodes:    scoped(scope, &corev1.Node{}, core.Nodes(), underEvery),
		services: scoped(scope, &corev1.Service{}, core.Services(""), nil),
		claims:   scoped(scope, &corev1.PersistentVolumeClaim{}, core.PersistentVolumeClaims(""), claimKeys),
		volumes:  scoped(scope, &corev1.PersistentVolume{}, core.PersistentVolumes(), volumeKeys),
		crds:     newMirror(&apiextensionsv1.CustomResourceDefinition{}, listWatch(extensions.CustomResourceDefinitions()), nil),

		replicaSets: scoped(scope, &appsv1.ReplicaSet{}, apps.ReplicaSets(""), func(rs *appsv1.ReplicaSet) []string {
			return append(childKeys(rs), parentKey(rs, rs.Spec.Selector))
		}),
		deployments: scoped(scope, &appsv1.Deployment{}, apps.Deployments(""), func(d *appsv1.Deployment) []string {
			return []string{parentKey(d, d.Spec.Selector)}
		}),
		statefulSets: scoped(scope, &appsv1.StatefulSet{}, apps.StatefulSets(""), func(set *appsv1.StatefulSet) []string {
			return []string{parentKey(set, set.Spec.Selector)}
		}),
		daemonSets: scoped(scope, &appsv1.DaemonSet{}, apps.DaemonSets(""), func(set *appsv1.DaemonSet) []string {
			return []string{parentKey(set, set.Spec.Selector), every}
		}),
		revisions: scoped(scope, &appsv1.ControllerRevision{}, apps.ControllerRevisions(""), childKeys),
		jobs: scoped(scope, &batchv1.Job{}, batch.Jobs(""), func(job *batchv1.Job) []string {
			return []string{parentKey(job, job.Spec.Selector)}
		}),
		namespaces: scoped(scope, &corev1.Namespace{}, core.Namespaces(), nil),
		accounts:   scoped(scope, &corev1.ServiceAccount{}, core.ServiceAccounts(""), nil),
	}
	tokens := fields.OneTermEqualSelector("type", string(corev1.SecretTypeServiceAccountToken))
	c.tokens = newMirror(&corev1.Secret{}, plainListWatch{cache.NewListWatchFromClient(core.RESTClient(), secretKind.resource.Resource, "", tokens)}, tokenKeys)
	c.priorities = c.metadataMirror(priorityKind)
	c.services.trim = trimService
	return c, nil
}

func scoped[T object, L runtime.Object](scope Scope, example T, client listWatcher[L], keysOf func(T) []string) *mirror[T] {
	m := newMirror(example, listWatch(client), keysOf)
	m.scope = scope
	return m
}

// every is the index key of all objects of a mirror.
const every = "*"

func underEvery[T metav1.Object](T) []string { return []string{every} }
