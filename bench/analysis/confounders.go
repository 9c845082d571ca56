package analysis

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/reconbench/reconbench/bench/result"
)

// confounders has a caveat for each way in which sides differ from the reference in a setting.
func (a *analyzer) confounders() []result.Caveat {
	var caveats []result.Caveat
	reference := a.sides[0].settings()
	for _, side := range a.sides[1:] {
		for i, own := range side.settings() {
			if own.value == "" || reference[i].value == "" || own == reference[i] {
				continue
			}
			same := slices.IndexFunc(caveats, func(c result.Caveat) bool {
				return c.Confounder.Setting == own.name && c.Confounder.Value == own.value
			})
			if same >= 0 {
				caveats[same].Confounder.Sides = append(caveats[same].Confounder.Sides, side.Name)
				continue
			}
			caveats = append(caveats, result.Caveat{Kind: result.CaveatConfounder, Confounder: &result.Confounder{
				Setting: own.name, Reference: reference[i].value, Value: own.value, Sides: []string{side.Name},
			}})
		}
	}
	return caveats
}

// oldEtcd warns of an etcd with which the apiserver does not behave as a current cluster's.
func (a *analyzer) oldEtcd() []result.Caveat {
	for _, side := range a.sides {
		if v, err := version.ParseGeneric(side.Versions.Etcd); err == nil && v.LessThan(version.MajorMinor(3, 6)) {
			return []result.Caveat{{Kind: result.CaveatOldEtcd, Detail: side.Versions.Etcd}}
		}
	}
	return nil
}

// setting has an empty value if it is unknown.
type setting struct {
	name  result.Setting
	value string
}

func (s *side) settings() []setting {
	number := func(n int) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(n)
	}
	return []setting{
		{result.SettingGo, s.Versions.Go},
		{result.SettingControllerRuntime, s.Versions.ControllerRuntime},
		{result.SettingClientGo, s.Versions.ClientGo},
		{result.SettingAPIServer, s.Versions.APIServer},
		{result.SettingEtcd, s.Versions.Etcd},
		{result.SettingQueue, s.queue()},
		{result.SettingGOMAXPROCS, number(s.GOMAXPROCS)},
		{result.SettingGOGC, number(s.GOGC)},
	}
}

func (s *side) queue() string {
	for _, t := range s.trials {
		if t.Queue != "" {
			return t.Queue
		}
	}
	return ""
}
