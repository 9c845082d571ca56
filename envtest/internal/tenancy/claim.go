// Package tenancy keeps a trial's namespaces and CRDs on a cluster that is someone else's, and removes them again.
package tenancy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/reconbench/reconbench/envtest/internal/kube"
	"github.com/reconbench/reconbench/internal/lists"
)

const (
	// trialLabel holds the id of the trial that created a namespace or a CRD.
	trialLabel = "reconbench/trial"
	// heartbeatAnnotation keeps changing on the first of a live trial's namespaces.
	heartbeatAnnotation = "reconbench/heartbeat"
	// crdsAnnotation lists the CRDs that a namespace's trial uses, so that no other run removes them.
	crdsAnnotation = "reconbench/crds"

	idLength       = 5
	beatInterval   = 2 * time.Second
	pollInterval   = 250 * time.Millisecond
	requestTimeout = 30 * time.Second
)

// PrefixLength is what a prefix adds to a namespace's name.
const PrefixLength = len("reconbench--") + idLength

func prefixOf(id string) string { return "reconbench-" + id + "-" }

// Client is the harness's access to the cluster.
type Client struct{ *kube.Clients }

// NewClient sends no request.
func NewClient(cfg *rest.Config) (Client, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.Timeout = requestTimeout
	clients, err := kube.NewClients(cfg)
	return Client{clients}, err
}

// trials returns each trial's namespaces, sorted by name. The label, the name and the heartbeat must all agree:
// any one of them could be someone's copy.
func (c Client) trials(ctx context.Context) (map[string][]corev1.Namespace, error) {
	list, err := c.CoreV1().Namespaces().List(ctx, metav1.ListOptions{LabelSelector: trialLabel})
	if err != nil {
		return nil, fmt.Errorf("listing namespaces: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b corev1.Namespace) int { return strings.Compare(a.Name, b.Name) })
	trials := map[string][]corev1.Namespace{}
	for _, ns := range list.Items {
		if id := ns.Labels[trialLabel]; strings.HasPrefix(ns.Name, prefixOf(id)) && ns.Annotations[heartbeatAnnotation] != "" {
			trials[id] = append(trials[id], ns)
		}
	}
	return trials, nil
}

// Claim is one trial's share of the cluster.
type Claim struct {
	// Namespaces are those that it has created, by their full names.
	Namespaces []string
	// Notes tell of CRDs that differ, and after Release of those that stay.
	Notes []string
	// Lost delivers an error if someone else deletes the namespace that holds the heartbeat.
	Lost chan error

	client     Client
	id         string
	uids       []types.UID // of Namespaces
	stop       context.CancelFunc
	heartbeats sync.WaitGroup
}

// NewClaim holds nothing yet.
func (c Client) NewClaim() *Claim {
	return &Claim{client: c, id: rand.String(idLength), Lost: make(chan error, 1), stop: func() {}}
}

// Prefix starts the name of each of its namespaces.
func (c *Claim) Prefix() string { return prefixOf(c.id) }

// Acquire creates the namespaces, never taking over one that exists, and the CRDs that the cluster lacks. Call it once.
func (c *Claim) Acquire(ctx context.Context, logical []string, crds []*apiextensionsv1.CustomResourceDefinition) error {
	used := lists.Map(crds, func(crd *apiextensionsv1.CustomResourceDefinition) string { return crd.Name })
	for i, name := range slices.Compact(slices.Sorted(slices.Values(logical))) {
		if err := ctx.Err(); err != nil {
			return err
		}
		ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: c.Prefix() + name, Labels: map[string]string{trialLabel: c.id},
			Annotations: map[string]string{heartbeatAnnotation: now(), crdsAnnotation: strings.Join(used, ",")},
		}}
		// A create that is cut short may still land, and do so after the clean-up has looked.
		made, err := c.client.CoreV1().Namespaces().Create(context.WithoutCancel(ctx), ns, metav1.CreateOptions{})
		if err != nil {
			return fmt.Errorf("creating the namespace %s: %w", ns.Name, err)
		}
		c.Namespaces, c.uids = append(c.Namespaces, made.Name), append(c.uids, made.UID)
		if i == 0 {
			life, stop := context.WithCancel(context.WithoutCancel(ctx))
			c.stop = stop
			c.heartbeats.Go(func() { c.sendHeartbeats(life, ns.Name) })
		}
	}
	for _, crd := range crds {
		if err := c.installCRD(ctx, crd); err != nil {
			return fmt.Errorf("installing CRD %s: %w", crd.Name, err)
		}
	}
	return nil
}

func now() string { return time.Now().UTC().Format(time.RFC3339Nano) }

func (c *Claim) sendHeartbeats(ctx context.Context, name string) {
	_ = wait.PollUntilContextCancel(ctx, beatInterval, false, func(ctx context.Context) (lost bool, _ error) {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, heartbeatAnnotation, now())
		switch ns, err := c.client.CoreV1().Namespaces().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); {
		case apierrors.IsForbidden(err):
			c.Lost <- fmt.Errorf("the trial cannot show other runs that it is alive: %w", err)
		case apierrors.IsNotFound(err), err == nil && ns.DeletionTimestamp != nil:
			c.Lost <- fmt.Errorf("someone deleted the trial's namespace %s", name)
		default:
			return false, nil
		}
		return true, nil
	})
}

// Release removes the claim's namespaces, and the CRDs that nobody needs. It takes no context, because it has to run
// after a Ctrl-C too. Each of its steps has a time limit.
func (c *Claim) Release() error {
	ctx := context.Background()
	c.stop()
	c.heartbeats.Wait()
	if len(c.Namespaces) == 0 {
		return nil
	}
	var err error
	for i, name := range c.Namespaces {
		err = errors.Join(err, c.client.deleteNamespace(ctx, name, metav1.Preconditions{UID: &c.uids[i]}))
	}
	if err != nil {
		return err
	}
	return c.client.finishRemoval(ctx, c.Namespaces, func(note string) { c.Notes = append(c.Notes, note) })
}
