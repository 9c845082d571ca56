package cases

import (
	"os"
	"slices"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// mostKept bounds a corpus.
const mostKept = 200

// kept is a case in a corpus. Its sample goes by name.
type kept struct {
	Set   string
	Edits []Edit
	Event result.CaseEvent
}

// Keep writes cases to a file, for a later search to start from. The first ones matter most.
func Keep(path string, all []Case) {
	once := lists.Map(lists.GroupBy(all, Case.Key), func(same []Case) kept { return kept{same[0].Sample.set, same[0].Edits, same[0].Event} })
	_ = os.WriteFile(path, []byte(asJSON(lists.First(once, mostKept))), 0o600) // A cache that fails must not cost the result.
}

// Kept returns the cases of a file that still fit some samples. A file that is absent or damaged has none.
func Kept(path string, samples []*Sample) (all []Case) {
	var stored []kept
	if data, err := os.ReadFile(path); err != nil || kubejson.Unmarshal(data, &stored) != nil {
		return nil
	}
	for _, k := range stored {
		sample, found := lists.Find(samples, func(s *Sample) bool { return s.set == k.Set })
		if c := (Case{Sample: sample, Edits: k.Edits, Event: k.Event}); found && c.isValid() && slices.Contains(append(c.events(), "", result.EventLongName), c.Event) {
			all = append(all, c)
		}
	}
	return all
}
