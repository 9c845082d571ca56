package judge_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/measure"
	"github.com/reconbench/reconbench/bench/result"
)

func TestJudge(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "judge")
}

// trialsOf gives a trial to each round, with that value of a metric over all phases.
func trialsOf(metric string, values ...float64) []*measure.Trial {
	var trials []*measure.Trial
	for i, value := range values {
		trials = append(trials, (&measure.Trial{Record: result.Trial{Round: i + 1}}).With(metric, result.AllPhases, value))
	}
	return trials
}
