package tenancy

import (
	"context"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// heartbeatTimeout is how long a heartbeat must be unchanged for its run to count as dead. It is timed here, and not
// read from the annotation, so that machines' clocks need not agree.
const heartbeatTimeout = 30 * time.Second

// Sweep removes what dead runs have left, and tells log of it.
func (c Client) Sweep(ctx context.Context, log io.Writer) error {
	dead, err := c.deadTrials(ctx, log)
	if err != nil {
		return err
	}
	var deleted []string
	for _, namespaces := range dead {
		for _, ns := range namespaces {
			// The first holds the heartbeat, so a heartbeat at the last moment keeps them all.
			err := c.deleteNamespace(ctx, ns.Name, metav1.Preconditions{UID: &ns.UID, ResourceVersion: &ns.ResourceVersion})
			if apierrors.IsConflict(err) && ns.DeletionTimestamp == nil {
				break
			}
			if err != nil && !apierrors.IsConflict(err) {
				return err
			}
			fmt.Fprintf(log, "Removing the namespace %s, left by a run that died\n", ns.Name)
			deleted = append(deleted, ns.Name)
		}
	}
	return c.finishRemoval(ctx, deleted, func(note string) { fmt.Fprintln(log, note) })
}

// deadTrials returns at once if there is no trial, and otherwise when each has sent a heartbeat or the time is up.
func (c Client) deadTrials(ctx context.Context, log io.Writer) (map[string][]corev1.Namespace, error) {
	suspects, err := c.trials(ctx)
	if err != nil || len(suspects) == 0 {
		return nil, err
	}
	fmt.Fprintf(log, "Another run has namespaces here; waiting up to %s to see whether it is alive\n", heartbeatTimeout)
	deadline := time.Now().Add(heartbeatTimeout)
	err = wait.PollUntilContextCancel(ctx, pollInterval, false, func(ctx context.Context) (bool, error) {
		last := time.Now().After(deadline)
		current, err := c.trials(ctx)
		if err != nil {
			return false, err
		}
		for id, before := range suspects {
			after := current[id]
			suspects[id] = after
			if len(after) == 0 || (after[0].Name == before[0].Name && after[0].Annotations[heartbeatAnnotation] != before[0].Annotations[heartbeatAnnotation]) {
				delete(suspects, id)
			}
		}
		return last || len(suspects) == 0, nil
	})
	return suspects, err
}
