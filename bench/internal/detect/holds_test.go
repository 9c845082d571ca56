package detect_test

import (
	"net/http"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/internal/detect"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/history"
)

var _ = DescribeTable("conflicts in a traced trial", func(releasedBefore int, weak bool) {
	r := newRecording()
	var releases []time.Duration
	for i := range 90 {
		at, status := 2*time.Second+time.Duration(i*i)*time.Millisecond*10, http.StatusOK
		if i%3 == 0 {
			status = http.StatusConflict
		}
		if i%3 == releasedBefore {
			releases = append(releases, at)
		}
		r.request(at, history.Request{Verb: "update", Resource: "pods", Status: status})
		r.counted(result.Requests{Verb: "update", Resource: "pods", Status: status, Count: 1})
	}
	t := r.trial()
	t.Releases = releases
	Expect(detect.Findings(t)).To(ContainElement(And(HaveField("Kind", result.FindingConflicts), HaveField("Weak", weak))))
},
	Entry("are not reported if they only follow holds", 0, true),
	Entry("are reported if they come by themselves", 1, false),
)
