package bench

import (
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/reconbench/reconbench/bench/result"
)

var _ = Describe("shards", func() {
	It("split any run into whole rounds, with nothing lost, repeated or left empty", func() {
		for rounds := 1; rounds <= 12; rounds++ {
			for count := 1; count <= rounds; count++ {
				var joined []slot
				for index := 1; index <= count; index++ {
					part := shardOf(schedule(3, rounds, true), rounds, result.Shard{Index: index, Count: count})
					Expect(part[0]).To(SatisfyAll(WithTransform(slot.attribution, BeFalse()), WithTransform(func(s slot) int { return s.position }, Equal(1))))
					joined = append(joined, part...)
				}
				Expect(joined).To(Equal(schedule(3, rounds, true)))
			}
		}
	})

	cluster := result.Versions{APIServer: "v1.34.3", Etcd: "3.4.16"}
	shard := func(round int, change func(*result.Run)) *result.Folder {
		run := result.Run{Sides: []result.Side{{Name: "a", Versions: cluster}}, Programs: []string{"1f"}, PlanHash: "plan", Trials: 2, Shard: result.Shard{Index: round, Count: 2}}
		change(&run)
		f, err := result.Create(GinkgoT().TempDir(), run)
		Expect(err).NotTo(HaveOccurred())
		Expect(f.AddTrial(result.Trial{Side: run.Sides[0].Name, Round: round}, map[string][]byte{"phase1/heap": {byte(round)}})).To(Succeed())
		return f
	}
	same := func(*result.Run) {}

	It("merge with all their captures", func() {
		merged, err := Merge([]*result.Folder{shard(2, same), shard(1, same)}, GinkgoT().TempDir())
		Expect(err).NotTo(HaveOccurred())
		Expect(result.Open(merged.Dir)).To(Equal(merged))
		Expect(merged.Run.Shard).To(BeZero())
		Expect(merged.ReadCaptures(merged.Trials[1])).To(Equal(map[string][]byte{"phase1/heap": {2}}))
	})

	It("merge with what only a later one knows: the cluster's versions, and that it was resumed", func() {
		resumed := []time.Time{time.Unix(1, 0)}
		merged, err := Merge([]*result.Folder{
			shard(1, func(r *result.Run) { r.Sides[0].Versions = result.Versions{} }),
			shard(2, func(r *result.Run) { r.Resumed = resumed }),
		}, GinkgoT().TempDir())
		Expect(err).NotTo(HaveOccurred())
		Expect(merged.Run.Sides[0].Versions).To(Equal(cluster))
		Expect(merged.Run.Resumed).To(Equal(resumed))
	})

	It("merge if two machines built one revision to other bytes", func() {
		built := func(digest string) func(*result.Run) {
			return func(r *result.Run) { r.Sides[0].Revision, r.Programs[0] = "abc", digest }
		}
		Expect(Merge([]*result.Folder{shard(1, built("1f")), shard(2, built("2e"))}, GinkgoT().TempDir())).To(HaveField("Trials", HaveLen(2)))
	})

	DescribeTable("do not merge when they differ", func(round int, change func(*result.Run), want string) {
		out := filepath.Join(GinkgoT().TempDir(), "out")
		_, err := Merge([]*result.Folder{shard(1, same), shard(round, change)}, out)
		Expect(err).To(And(MatchError(ErrMismatch), MatchError(ContainSubstring(want))))
		Expect(out).NotTo(BeAnExistingFile())
	},
		Entry("in plan", 2, func(r *result.Run) { r.PlanHash = "other" }, "plans differ"),
		Entry("in sandbox", 2, func(r *result.Run) { r.Environment.Sandbox = "landlock" }, "sandboxes differ"),
		Entry("in sides", 2, func(r *result.Run) { r.Sides[0].Name = "b" }, "sides differ"),
		Entry("in a side's commit", 2, func(r *result.Run) { r.Sides[0].Revision = "abc" }, "revisions of a differ"),
		Entry("in a ready program", 2, func(r *result.Run) { r.Programs[0] = "2e" }, "programs of a differ (1f and 2e)"),
		Entry("in cluster version", 2, func(r *result.Run) { r.Sides[0].Versions.Etcd = "3.6" }, "cluster versions differ"),
		Entry("in gate", 2, func(r *result.Run) { r.Gate = DefaultGate() }, "gates differ"),
		Entry("in nothing, not even the round", 1, same, "duplicate"),
	)
})
