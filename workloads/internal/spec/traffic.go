package spec

import (
	"cmp"

	"github.com/reconbench/reconbench/workloads/yamlfile"
)

type trafficFile struct {
	Create   string `yaml:"create"`
	Update   string `yaml:"update"`
	Delete   string `yaml:"delete"`
	Recreate string `yaml:"recreate"`
	Churn    string `yaml:"churn"`

	Count    int            `yaml:"count"`
	Where    *yamlfile.Node `yaml:"where"`
	Deleted  bool           `yaml:"deleted"`
	With     entries        `yaml:"with"`
	Mutation string         `yaml:"mutation"`
	Child    string         `yaml:"child"`
	Mix      entries        `yaml:"mix"`
	As       string         `yaml:"as"`
	Effect   *bool          `yaml:"effect"`

	Rate     float64 `yaml:"rate"`
	Arrivals string  `yaml:"arrivals" oneof:"steady poisson burst settled"`
	Burst    int     `yaml:"burst"`
	Hot      hotFile `yaml:"hot"`
}

const settled = "settled"

type hotFile struct {
	Share   float64 `yaml:"share,required"`
	Objects int     `yaml:"objects"`
}

func (l *loader) readTraffic(n, head *yamlfile.Node, inTrack bool) ([]*Step, error) {
	verb := Verb(head.Key)
	file := trafficFile{Count: All, Mutation: string(Update), Burst: 10, Hot: hotFile{Objects: 1}}
	if verb == Create {
		file.Count = 1
	}
	if err := l.Decode(n, &file); err != nil {
		return nil, err
	}
	if err := checkTraffic(n, verb, file); err != nil {
		return nil, err
	}
	if inTrack && file.Arrivals == settled {
		return nil, n.Errorf("arrivals cannot be settled inside together")
	}
	set, err := lookUp(head, "object", cmp.Or(file.Create, file.Update, file.Delete, file.Recreate, file.Churn), l.sets)
	if err != nil {
		return nil, err
	}
	t := &Traffic{
		Set: set, Count: file.Count, Deleted: file.Deleted, As: file.As, Effect: file.Effect,
		Rate: file.Rate, Poisson: file.Arrivals == "poisson", Settled: file.Arrivals == settled, Burst: 1,
		HotShare: file.Hot.Share, HotObjects: file.Hot.Objects,
	}
	if file.Arrivals == "burst" {
		t.Burst = file.Burst
	}
	e := l.envs[set]
	withEnv := e.unborn
	if verb == Recreate {
		withEnv = e.planned
	}
	var errs [3]error
	t.Where, errs[0] = e.planned.Condition(file.Where)
	t.With, errs[1] = readVars(withEnv, file.With, e.vars)
	if verb == Churn {
		t.Mix, errs[2] = l.readMix(n, set, file.Mix)
	} else {
		t.Mix, errs[2] = readAction(n, set, verb, file)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	step := &Step{Verb: verb, Node: n, Traffic: t}
	return []*Step{step}, l.size.add(step)
}

func checkTraffic(n *yamlfile.Node, verb Verb, file trafficFile) error {
	switch {
	case verb == Churn && n.Get("count") == nil:
		return n.Errorf("churn needs a count of operations")
	case file.Arrivals == settled && n.Get("rate") != nil:
		return n.Errorf("settled arrivals take no rate: each operation waits for the one before")
	case file.Arrivals != "" && file.Arrivals != settled && n.Get("rate") == nil:
		return n.Errorf("arrivals needs a rate: without one, all operations are sent at once")
	case file.Arrivals == "" && n.Get("burst") != nil:
		return n.Errorf("burst needs `arrivals: burst`")
	case file.As != "":
		if err := checkLabel(n.Get("as"), file.As); err != nil {
			return err
		}
	}
	return cmp.Or(
		within(n, "count", file.Count, 0, MaxOperations), within(n, "rate", file.Rate, minRate, maxRate), within(n, "burst", file.Burst, 1, MaxOperations),
		within(n.Get("hot"), "share", file.Hot.Share, 0, 1), within(n.Get("hot"), "objects", file.Hot.Objects, 1, MaxObjects))
}

func readAction(n *yamlfile.Node, set *Set, verb Verb, file trafficFile) (mix []Action, err error) {
	action := Action{Verb: verb, Weight: 1}
	if verb == Update {
		action.Mutation, err = lookUp(cmp.Or(n.Get("mutation"), n), "mutation", file.Mutation, set.Mutations)
	} else if file.Child != "" {
		action.Child, err = set.child(n.Get("child"), file.Child)
	}
	return []Action{action}, err
}

func (l *loader) readMix(n *yamlfile.Node, set *Set, weights entries) ([]Action, error) {
	actions := map[string]Action{string(Create): {Verb: Create}, string(Delete): {Verb: Delete}, string(Recreate): {Verb: Recreate}}
	for name, m := range set.Mutations {
		actions[name] = Action{Verb: Update, Mutation: m}
	}
	var mix []Action
	for _, entry := range weights.sorted() {
		action, err := lookUp(entry, "operation", entry.Key, actions)
		if err := cmp.Or(err, l.Decode(entry, &action.Weight)); err != nil {
			return nil, err
		}
		if err := within(n.Get("mix"), entry.Key, action.Weight, 0, maxWeight); err != nil {
			return nil, err
		}
		if action.Weight > 0 {
			mix = append(mix, action)
		}
	}
	if len(mix) == 0 {
		return nil, n.Errorf("churn needs a mix with a weight above 0, such as `mix: {update: 8, create: 1, delete: 1}`")
	}
	return mix, nil
}
