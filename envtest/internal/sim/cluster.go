package sim

import (
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/reconbench/reconbench/envtest/internal/kube"
)

const namespaced, clusterWide = true, false

var (
	podKind    = kube.NewKind(corev1.SchemeGroupVersion, "Pod", "pods", namespaced)
	secretKind = kube.NewKind(corev1.SchemeGroupVersion, "Secret", "secrets", namespaced)
	jobKind    = kube.NewKind(batchv1.SchemeGroupVersion, "Job", "jobs", namespaced)
)

// cluster is what the loops share.
type cluster struct {
	*kube.Clients
	Options
	tasks    *tasks
	serverCA []byte
	stores   []*store // of the mirrors that run from the start

	pods     mirror[*corev1.Pod]
	nodes    mirror[*corev1.Node]
	services mirror[*corev1.Service]
	claims   mirror[*corev1.PersistentVolumeClaim]
	volumes  mirror[*corev1.PersistentVolume]
	crds     mirror[*apiextensionsv1.CustomResourceDefinition]

	// These exist only with the controllers.
	replicaSets  mirror[*appsv1.ReplicaSet]
	deployments  mirror[*appsv1.Deployment]
	statefulSets mirror[*appsv1.StatefulSet]
	daemonSets   mirror[*appsv1.DaemonSet]
	revisions    mirror[*appsv1.ControllerRevision]
	jobs         mirror[*batchv1.Job]
	namespaces   mirror[*corev1.Namespace]
	accounts     mirror[*corev1.ServiceAccount]
	priorities   mirror[*metav1.PartialObjectMetadata]
}

func (c *cluster) mirrorInfrastructure() {
	core := c.CoreV1().RESTClient()
	c.pods = builtIn(c, core, "pods", namespaced, &corev1.Pod{}, childKeys)
	c.nodes = builtIn(c, core, "nodes", clusterWide, &corev1.Node{}, func(*corev1.Node) []string { return []string{every} })
	c.services = builtIn(c, core, "services", namespaced, &corev1.Service{}, nil)
	c.services.trim = trimService
	c.claims = builtIn(c, core, "persistentvolumeclaims", namespaced, &corev1.PersistentVolumeClaim{}, claimKeys)
	c.volumes = builtIn(c, core, "persistentvolumes", clusterWide, &corev1.PersistentVolume{}, volumeKeys)

	// A CRD is in no namespace, but tells of the kinds in ours.
	crdKind := kube.NewKind(apiextensionsv1.SchemeGroupVersion, "CustomResourceDefinition", "customresourcedefinitions", clusterWide)
	c.crds = newMirror(c, crdKind, &apiextensionsv1.CustomResourceDefinition{}, listWatch(c.CRDs), nil)
	c.crds.scope = Scope{}
}

func (c *cluster) mirrorWorkloads() {
	core, apps := c.CoreV1().RESTClient(), c.AppsV1().RESTClient()
	c.replicaSets = builtIn(c, apps, "replicasets", namespaced, &appsv1.ReplicaSet{}, func(rs *appsv1.ReplicaSet) []string {
		return append(childKeys(rs), parentKey(rs, rs.Spec.Selector))
	})
	c.deployments = builtIn(c, apps, "deployments", namespaced, &appsv1.Deployment{}, func(d *appsv1.Deployment) []string {
		return []string{parentKey(d, d.Spec.Selector)}
	})
	c.statefulSets = builtIn(c, apps, "statefulsets", namespaced, &appsv1.StatefulSet{}, func(set *appsv1.StatefulSet) []string {
		return []string{parentKey(set, set.Spec.Selector)}
	})
	c.daemonSets = builtIn(c, apps, "daemonsets", namespaced, &appsv1.DaemonSet{}, func(set *appsv1.DaemonSet) []string {
		return []string{parentKey(set, set.Spec.Selector), every}
	})
	c.revisions = builtIn(c, apps, "controllerrevisions", namespaced, &appsv1.ControllerRevision{}, childKeys)
	c.jobs = builtIn(c, c.BatchV1().RESTClient(), "jobs", namespaced, &batchv1.Job{}, func(job *batchv1.Job) []string {
		return []string{parentKey(job, job.Spec.Selector)}
	})
	c.namespaces = builtIn(c, core, "namespaces", clusterWide, &corev1.Namespace{}, nil)
	c.accounts = builtIn(c, core, "serviceaccounts", namespaced, &corev1.ServiceAccount{}, nil)
	c.priorities = c.metadataMirror(kube.NewKind(schedulingv1.SchemeGroupVersion, "PriorityClass", "priorityclasses", clusterWide))
	c.stores = append(c.stores, c.priorities.store)
}

// builtIn returns a mirror that runs from the start, of a kind that has the name of its Go type.
func builtIn[T object](c *cluster, group rest.Interface, resource string, namespaced bool, example T, keysOf func(T) []string) mirror[T] {
	k := kube.NewKind(group.APIVersion(), reflect.TypeFor[T]().Elem().Name(), resource, namespaced)
	m := newMirror(c, k, example, cache.NewListWatchFromClient(group, resource, "", fields.Everything()), keysOf)
	m.group = group
	c.stores = append(c.stores, m.store)
	return m
}

// every is the index key of all objects of a mirror.
const every = "*"
