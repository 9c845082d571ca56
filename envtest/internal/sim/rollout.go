package sim

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// size is what a rollout needs to know of a ReplicaSet.
type size struct{ wanted, present, available int32 }

func sizeOf(rs *appsv1.ReplicaSet) size {
	if rs == nil {
		return size{}
	}
	return size{*rs.Spec.Replicas, rs.Status.Replicas, rs.Status.AvailableReplicas}
}

// strategy is a Deployment's strategy in numbers of Pods.
type strategy struct {
	replicas, surge, unavailable int32
	recreate                     bool
}

func strategyOf(d *appsv1.Deployment) strategy {
	s := strategy{replicas: *d.Spec.Replicas}
	rolling := d.Spec.Strategy.RollingUpdate
	if rolling == nil {
		return strategy{replicas: s.replicas, recreate: true}
	}
	// The apiserver has validated both.
	surge, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, int(s.replicas), true)
	unavailable, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, int(s.replicas), false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	s.surge, s.unavailable = int32(surge), min(int32(unavailable), s.replicas)
	return s
}

// step returns the next sizes of the current ReplicaSet and of the old ones, which come oldest first.
func (s strategy) step(current size, old []size) (int32, []int32) {
	next := make([]int32, len(old))
	var all size
	for i, o := range old {
		next[i] = o.wanted
		all = size{all.wanted + o.wanted, all.present + o.present, all.available + min(o.available, o.wanted)}
	}
	if s.recreate {
		if all.wanted+all.present > 0 {
			return min(current.wanted, s.replicas), make([]int32, len(old))
		}
		return s.replicas, next
	}
	room := max(0, s.replicas+s.surge-all.wanted-current.wanted)
	if wanted := min(s.replicas, current.wanted+room); wanted != current.wanted {
		return wanted, next
	}
	// Old Pods may go as far as the current set's available ones cover for them, unavailable ones first.
	needed := s.replicas - s.unavailable - min(current.available, current.wanted)
	spare := all.wanted - needed
	for i, o := range old {
		cut := max(0, min(spare, o.wanted-o.available))
		next[i], spare = next[i]-cut, spare-cut
	}
	spare = min(spare, all.available-needed)
	for i := range old {
		cut := max(0, min(spare, next[i]))
		next[i], spare = next[i]-cut, spare-cut
	}
	return current.wanted, next
}
