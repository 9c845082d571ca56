package sim

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	volumes "k8s.io/component-helpers/storage/volume"
)

const (
	provisioner  = "simulator.reconbench.invalid"
	defaultClass = "standard"
	// unbound is the index key of claims that wait for a volume, and of volumes that no claim has.
	unbound = "unbound"
)

func claimKeys(claim *corev1.PersistentVolumeClaim) []string {
	if claim.Status.Phase == corev1.ClaimPending {
		return []string{unbound}
	}
	return nil
}

func volumeKeys(volume *corev1.PersistentVolume) []string {
	if ref := volume.Spec.ClaimRef; ref != nil {
		return []string{cache.NewObjectName(ref.Namespace, ref.Name).String()}
	}
	return []string{unbound}
}

// addStorage provisions, expands and deletes volumes, and binds them unless kube-controller-manager does.
func (c *cluster) addStorage() {
	claimLoop, volumeLoop := reconcile(c.tasks, c.claims, unlessDeleted(c.syncClaim)), reconcile(c.tasks, c.volumes, c.syncVolume)
	c.claims.handle(func(old, now *corev1.PersistentVolumeClaim) {
		if now == nil {
			wake(volumeLoop, c.volumes.find(keyOf(old))...)
		}
	})
	c.volumes.handle(func(old, now *corev1.PersistentVolume) {
		ref := latest(old, now).Spec.ClaimRef
		if ref != nil {
			claimLoop.add(cache.NewObjectName(ref.Namespace, ref.Name))
		}
		if ref == nil || (old != nil && old.Spec.ClaimRef == nil) {
			wake(claimLoop, c.claims.find(unbound)...)
		}
	})
}

func (c *cluster) createDefaultClass(ctx context.Context) error {
	_, err := c.StorageV1().StorageClasses().Create(ctx, &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: defaultClass, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: provisioner, AllowVolumeExpansion: new(true),
	}, metav1.CreateOptions{})
	return err
}

// syncClaim makes one write, which wakes the claim for the next.
func (c *cluster) syncClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) (time.Duration, error) {
	switch volume, err := c.volumeFor(claim); {
	case err != nil:
		return 0, err
	case volume == nil:
		return 0, c.provision(ctx, claim)
	case claim.Status.Phase == corev1.ClaimBound:
		return 0, c.expand(ctx, claim.DeepCopy(), volume.DeepCopy())
	case !c.RealControllers:
		return 0, c.bindVolume(ctx, claim.DeepCopy(), volume)
	}
	return 0, nil
}

// volumeFor returns the volume that a claim has or can have, or nil.
func (c *cluster) volumeFor(claim *corev1.PersistentVolumeClaim) (*corev1.PersistentVolume, error) {
	if volume, ok := c.volumes.get(cache.NewObjectName("", claim.Spec.VolumeName)); ok && volumes.IsVolumeBoundToClaim(volume, claim) {
		return volume, nil
	}
	candidates := without(c.volumes.find(keyOf(claim), unbound), func(volume *corev1.PersistentVolume) bool {
		return !volumes.CheckAccessModes(claim, volume) || (claim.Spec.VolumeName != "" && claim.Spec.VolumeName != volume.Name)
	})
	return volumes.FindMatchingVolume(claim, candidates, nil, nil, false, true)
}

// provision serves any class, even one that does not exist, since samples name those of their authors' clusters.
func (c *cluster) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	class, name := volumes.GetPersistentVolumeClaimClass(claim), "pvc-"+string(claim.UID)
	if class == "" || claim.Spec.VolumeName != "" || claim.Spec.Selector != nil {
		return nil
	}
	return c.volumes.create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{volumes.AnnDynamicallyProvisioned: provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			ClaimRef:    &corev1.ObjectReference{APIVersion: "v1", Kind: c.claims.kind.Kind, Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			Capacity:    corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode,
			StorageClassName: class, VolumeAttributesClassName: claim.Spec.VolumeAttributesClassName,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: provisioner, VolumeHandle: name}},
		},
	})
}

func (c *cluster) bindVolume(ctx context.Context, claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) error {
	switch volume, changed, err := volumes.GetBindVolumeToClaim(volume, claim); {
	case err != nil:
		return err
	case changed:
		return c.volumes.update(ctx, volume)
	case volume.Status.Phase != corev1.VolumeBound:
		return c.setPhase(ctx, volume, corev1.VolumeBound)
	case claim.Spec.VolumeName == "":
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volumes.AnnBoundByController, "yes")
	case metav1.HasAnnotation(claim.ObjectMeta, volumes.AnnBindCompleted):
		claim.Status.Phase, claim.Status.AccessModes, claim.Status.Capacity = corev1.ClaimBound, volume.Spec.AccessModes, volume.Spec.Capacity
		return c.claims.updateStatus(ctx, claim)
	}
	claim.Spec.VolumeName = volume.Name
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volumes.AnnBindCompleted, "yes")
	return c.claims.update(ctx, claim)
}

// expand need not ask whether the class allows it: the apiserver has.
func (c *cluster) expand(ctx context.Context, claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) error {
	switch wanted := *claim.Spec.Resources.Requests.Storage(); {
	case volume.Spec.Capacity.Storage().Cmp(wanted) < 0:
		volume.Spec.Capacity[corev1.ResourceStorage] = wanted
		return c.volumes.update(ctx, volume)
	case claim.Status.Capacity.Storage().Cmp(wanted) < 0:
		claim.Status.Capacity = volume.Spec.Capacity
		return c.claims.updateStatus(ctx, claim)
	}
	return nil
}

func (c *cluster) syncVolume(ctx context.Context, volume *corev1.PersistentVolume) (time.Duration, error) {
	ref := volume.Spec.ClaimRef
	if ref == nil || ref.UID == "" {
		return 0, c.setPhase(ctx, volume, corev1.VolumeAvailable)
	}
	if claim, ok := c.claims.get(cache.NewObjectName(ref.Namespace, ref.Name)); ok && claim.UID == ref.UID {
		return 0, nil
	}
	if claim, err := c.claims.live(ctx, ref.Namespace, ref.Name, ref.UID); claim != nil || err != nil {
		return 0, err
	}
	if volume.DeletionTimestamp == nil && volume.Annotations[volumes.AnnDynamicallyProvisioned] == provisioner &&
		volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete {
		return 0, c.volumes.remove(ctx, volume)
	}
	return 0, c.setPhase(ctx, volume, corev1.VolumeReleased)
}

func (c *cluster) setPhase(ctx context.Context, volume *corev1.PersistentVolume, phase corev1.PersistentVolumePhase) error {
	if c.RealControllers || volume.Status.Phase == phase {
		return nil
	}
	volume = volume.DeepCopy()
	volume.Status.Phase = phase
	return c.volumes.updateStatus(ctx, volume)
}
