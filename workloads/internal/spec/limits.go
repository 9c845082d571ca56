package spec

import "time"

// The limits on a workload.
const (
	MaxObjects      = 100_000
	MaxOperations   = 500_000
	maxSets         = 200
	maxSteps        = 2_000
	maxWeight       = 1_000_000
	maxDuration     = 24 * time.Hour
	minRate         = 0.001
	maxRate         = 1e6
	maxEntriesBytes = 256 << 20
)

// size is an upper bound on what the steps read so far will plan, so that too large a workload is refused before any
// of it is built.
type size struct {
	steps, objects, operations int
	created                    map[*Set]int
}

func (s *size) add(step *Step) error {
	t := step.Traffic
	count := t.Count
	if count == All {
		count = s.created[t.Set]
	}
	s.operations += count
	for i, share := range Apportion(t.Mix, count) {
		switch t.Mix[i].Verb {
		case Create:
			s.objects, s.created[t.Set] = s.objects+share, s.created[t.Set]+share
		case Recreate:
			s.operations += share
		}
	}
	switch {
	case s.objects > MaxObjects:
		return step.Node.Errorf("this step takes the workload over the limit of %d objects", MaxObjects)
	case s.operations > MaxOperations:
		return step.Node.Errorf("this step takes the workload over the limit of %d operations", MaxOperations)
	case t.Rate > 0 && float64(count)/t.Rate > maxDuration.Seconds():
		return step.Node.Errorf("at this rate the step is over the limit of %s", maxDuration)
	}
	return nil
}

// Apportion divides count by weight. What is left over goes to the largest remainders.
func Apportion(mix []Action, count int) []int {
	var total int64
	for _, action := range mix {
		total += int64(action.Weight)
	}
	shares, remainders, left := make([]int, len(mix)), make([]int64, len(mix)), count
	for i, action := range mix {
		exact := int64(count) * int64(action.Weight)
		shares[i], remainders[i] = int(exact/total), exact%total
		left -= shares[i]
	}
	for range left {
		largest := 0
		for i := range remainders {
			if remainders[i] > remainders[largest] {
				largest = i
			}
		}
		shares[largest], remainders[largest] = shares[largest]+1, -1
	}
	return shares
}
