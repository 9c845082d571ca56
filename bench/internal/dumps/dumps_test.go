package dumps

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/pprof/profile"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/reconbench/reconbench/bench/internal/profiles"
)

func parse(data []byte) *profiles.Profile {
	GinkgoHelper()
	c, err := read(bytes.NewReader(data))
	Expect(err).NotTo(HaveOccurred())
	return c.profile
}

func eachLine(before, after string) func(string) string {
	return func(text string) string {
		return before + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", after+"\n"+before) + after + "\n"
	}
}

func utf16(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
		return encoded
	}
}

var habits = map[string]func(string) string{
	"CRLF":           eachLine("", "\r"),
	"BOM":            func(s string) string { return "\ufeff" + s },
	"UTF-16LE":       utf16(unicode.LittleEndian, unicode.UseBOM),
	"UTF-16BE":       utf16(unicode.BigEndian, unicode.UseBOM),
	"gzip":           func(s string) string { return string(zip([]byte(s))) },
	"timestamps":     eachLine("2026-01-02T03:04:05.678901234Z ", ""),
	"kubectl prefix": eachLine("[pod/op-5d9/manager] 2026-01-02T03:04:05Z ", ""),
	"CI log":         eachLine("e2e (1.34)\tDump goroutines\t2026-01-02T03:04:05.6789012Z ", ""),
	"colours":        eachLine("\x1b[36mop-1  |\x1b[0m ", ""),
	"spaces":         func(s string) string { return strings.ReplaceAll(s, "\t", "    ") },
	"no blank lines": func(s string) string { return strings.ReplaceAll(s, "\n\n", "\n") },
	"rotated log":    func(s string) string { return "\x00\x00\x00\x00" + s },
	"trimmed":        strings.TrimSpace,
	"log lines": func(s string) string {
		const noise = "I0102 03:04:05.6 1 main.go:12] dialled (twice) 127.0.0.1:8080\n"
		return noise + strings.ReplaceAll(s, "\n\n", "\n"+noise+"\n") + noise
	},
}

var _ = Describe("read", func() {
	DescribeTable("counts the goroutines of a real process", func(what string) {
		byFunction := map[string]int64{}
		for _, g := range parse(dump(what)).Groups("", false) {
			byFunction[filepath.Base(g.Function)] += g.Count
		}
		Expect(byFunction).To(HaveKeyWithValue("dumps.parked", int64(parkedCount)))
		Expect(byFunction).NotTo(HaveKey("runtime"))
	}, Entry(nil, "goroutine 0"), Entry(nil, "goroutine 1"), Entry(nil, "goroutine 2"), Entry(nil, "quit"))

	DescribeTable("scales a heap profile", func(what string) {
		const size = len(kept) * len(kept[0])
		byFunction := map[string]float64{}
		for _, path := range parse(dump(what)).Paths(profiles.InuseSpace, "") {
			byFunction[path.Function()] += path.Amount
		}
		Expect(byFunction).To(HaveKeyWithValue(HaveSuffix("dumps.keep"), BeNumerically("~", size, size/5)))
	}, Entry(nil, "heap 0"), Entry(nil, "heap 1"))

	DescribeTable("reads a text the same however it was kept", func(what string) {
		text := dump(what)
		for name, habit := range habits {
			c, err := read(strings.NewReader(habit(string(text))))
			Expect(err).NotTo(HaveOccurred(), name)
			Expect(c.profile).To(Equal(parse(text)), name)
		}
	}, Entry(nil, "goroutine 1"), Entry(nil, "goroutine 2"), Entry(nil, "quit"), Entry(nil, "heap 1"))

	It("skips a panic's stack before a SIGQUIT dump", func() {
		text := dump("quit")
		Expect(parse(append([]byte("goroutine 1 [running]:\nmain.main()\n\tmain.go:1 +0x1\n"), text...))).To(Equal(parse(text)))
	})

	DescribeTable("loses no goroutine to a cut without saying so", func(what string, unzip bool) {
		data := dump(what)
		if unzip {
			data, _ = gunzip(data)
		}
		whole := parse(data).Total(profiles.Goroutines)
		for n := range data {
			c, err := read(bytes.NewReader(data[:n]))
			if err != nil || c.profile.Total(profiles.Goroutines) == whole {
				continue
			}
			// Nothing shows a cut between two goroutines of the debug=2 format.
			Expect(what).To(Equal("goroutine 2"))
			Expect(string(data[:n])).To(MatchRegexp(` \+0x[0-9a-f]+\s*$`))
			Expect(string(data[n:])).To(MatchRegexp(`^[0-9a-f]*\s*goroutine \d+`))
		}
	}, Entry(nil, "goroutine 0", false), Entry(nil, "goroutine 0", true), Entry(nil, "goroutine 1", false), Entry(nil, "goroutine 2", false))

	DescribeTable("names what is wrong", func(input func() []byte, cause string) {
		_, err := read(bytes.NewReader(input()))
		Expect(err).To(MatchError(ContainSubstring(cause)))
	},
		Entry("empty", func() []byte { return nil }, "empty"),
		Entry("HTML", func() []byte { return []byte("\n<!DOCTYPE html>") }, "HTML"),
		Entry("UTF-16 with no BOM", func() []byte {
			return []byte(utf16(unicode.LittleEndian, unicode.IgnoreBOM)(string(dump("goroutine 1"))))
		}, "save it again"),
		Entry("a plain error", func() []byte { return []byte("404 page not found\n") }, `"404 page not found"`),
		Entry("half a pprof file", func() []byte { return dump("goroutine 0")[:300] }, "truncated"),
		Entry("half a heap", func() []byte { d := dump("heap 1"); return d[:len(d)/4] }, "truncated"),
		Entry("no start", func() []byte { return dump("goroutine 2")[20:] }, "no goroutine 1"),
		Entry("two debug=1 dumps", func() []byte { return bytes.Repeat(dump("goroutine 1"), 2) }, "more than one dump"),
		Entry("two debug=2 dumps", func() []byte { return bytes.Repeat(dump("goroutine 2"), 2) }, "more than one dump"),
		Entry("a delta in which nothing shrank", func() []byte {
			delta, err := profile.ParseData(dump("heap 0"))
			Expect(err).NotTo(HaveOccurred())
			delta.DurationNanos = 1e9
			var file bytes.Buffer
			Expect(delta.Write(&file)).To(Succeed())
			return file.Bytes()
		}, "a delta profile, of what changed in 1s"),
		Entry("a whole heap in the legacy format", func() []byte {
			return []byte("heap profile: 2: 96 [2: 96] @ heap/1048576\n1: 64 [1: 64] @ 0x10 0x20\n1: 32 [1: 32] @ 0x10 0x30\n")
		}, "legacy text format"),
		Entry("whole goroutines in the legacy format", func() []byte { return []byte("goroutine profile: total 3\n2 @ 0x10 0x20 0x40\n1 @ 0x10 0x30 0x40\n") }, "legacy text format"),
		Entry("a mutex profile", func() []byte { return dump("mutex 0") }, "contentions"),
		Entry("too much once decompressed", func() []byte { return zip(make([]byte, maxSize+1)) }, "limit of 64 MiB"),
		Entry("too many records", func() []byte { return bytes.Repeat([]byte{0x0a, 2, 8, 1}, maxRecords+1) }, "2 million"),
	)
})

var _ = Describe("Load", func() {
	folderOf := func(files map[string][]byte) string {
		dir := GinkgoT().TempDir()
		for name, data := range files {
			Expect(os.WriteFile(filepath.Join(dir, name), data, 0o644)).To(Succeed())
		}
		return dir
	}

	It("makes one sample of a folder, and ignores what is unrelated", func() {
		samples, err := Load(folderOf(map[string][]byte{
			"a": dump("goroutine 2"), "b": dump("goroutine 0"), "c": dump("heap 1"), "mutex.pb.gz": dump("mutex 0"),
			"heap.html": []byte("<html>"), "logs.gz": zip([]byte("started\n")), "empty": nil, "operator": []byte("\x7fELF\x00\x00"),
		}))
		Expect(err).NotTo(HaveOccurred())
		Expect(samples).To(HaveLen(1))
		Expect(samples[0].Heap).NotTo(BeNil())
		Expect(samples[0].Goroutines.Comments).To(BeEmpty())
	})

	It("does not pass over a capture that failed", func() {
		for name, data := range map[string][]byte{"heap.pb.gz": []byte("<html>"), "x": dump("goroutine 1")[:100]} {
			dir := folderOf(map[string][]byte{"good": dump("goroutine 0"), name: data})
			Expect(Load(dir)).Error().To(MatchError(ContainSubstring(filepath.Join(dir, name))))
		}
	})

	It("says why a folder has no profile", func() {
		Expect(Load(folderOf(map[string][]byte{"x": []byte("<html>")}))).Error().To(MatchError(ContainSubstring("x: it is an HTML page")))
	})
})
