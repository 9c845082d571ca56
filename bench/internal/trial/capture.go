package trial

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/bench/result"
	"github.com/reconbench/reconbench/internal/lists"
)

// The methods in this file must be called with mu held, but for saveWiring.

// spanStart is where a process's counters stood when the phase began. It is zero for one started since.
type spanStart struct {
	scrape, since string
	cpu           time.Duration
	cpuProfile    *probe.CPUProfile
}

// save keeps a capture of the current phase and returns its name. Phases are numbered, not named, because
// a name is the user's text.
func (in *instance) save(name string, data []byte) string {
	name = path.Join(fmt.Sprint("phase", in.phaseIndex+1), in.name, name)
	in.record.Captures[name] = data
	return name
}

func (in *instance) saveScrape(end string) (string, error) {
	if !in.subject.hasMetrics() {
		return "", nil
	}
	text, _, err := in.scrape(in.ctx)
	if err != nil {
		return "", err
	}
	if _, err := scrape.Parse(text); err != nil {
		return "", invalid("a scrape failed", err)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(in.redactor.labels(text)) // A bytes.Buffer takes any write.
	_ = w.Close()
	return in.save(fmt.Sprintf("metrics%d-%s.txt.gz", len(in.own.Spans)+1, end), packed.Bytes()), nil
}

func (in *instance) beginSpan() error {
	s := in.subject
	if s == nil || in.Brief {
		return nil
	}
	if s.isReady() {
		s.process.FindProgram(in.ctx, in.sandbox.API) // It may have been ready before it connected.
	}
	var err error
	if s.span.scrape, err = in.saveScrape("first"); err != nil {
		return err
	}
	if in.largePage && s.hasPprof() {
		// Otherwise the phase would pay for collecting the scrape's garbage.
		if _, err := s.client.Heap(in.ctx, s.Pprof); err != nil {
			return invalid("a profile could not be read", err)
		}
	}
	usage, err := s.process.Usage()
	if err != nil {
		return err
	}
	s.span.cpu = usage.CPU
	s.serving.Store(0)
	if slices.Contains(in.Profiles, "cpu") && s.hasPprof() {
		if s.span.cpuProfile, err = s.client.StartCPUProfile(in.ctx, s.Pprof); err != nil {
			return invalid("a profile could not be read", err)
		}
	}
	return nil
}

func (in *instance) endSpan() error {
	s := in.subject
	if s == nil || in.Brief {
		return nil
	}
	if s.isReady() {
		if n := s.process.FindProgram(in.ctx, in.sandbox.API); n > 1 {
			return fmt.Errorf("%s starts %d programs that use the cluster, and only one would be measured: give each under processes in the subject file", in.title(), n)
		}
	}
	start, serving := s.span, time.Duration(s.serving.Load())
	usage, err := s.process.Usage()
	if err != nil {
		return err
	}
	last, err := in.saveScrape("last")
	if err != nil {
		return err
	}
	in.own.Spans = append(in.own.Spans, result.Span{
		First: start.scrape, Since: start.since, Last: last, CPUSeconds: (usage.CPU - start.cpu).Seconds(), ScrapeSeconds: serving.Seconds(),
	})
	in.usage, in.own.PeakRSS = usage, max(in.own.PeakRSS, usage.PeakRSS)

	s.span = spanStart{since: last}
	if start.cpuProfile != nil {
		data, err := start.cpuProfile.Finish()
		if err != nil {
			return invalid("a profile could not be read", err)
		}
		in.own.CPU = in.save("cpu.pb.gz", data)
	}
	return nil
}

func (in *instance) captureProfiles() error {
	s := in.subject
	if !s.hasPprof() || in.Brief {
		return nil
	}
	named := func(name string) func() ([]byte, error) {
		return func() ([]byte, error) { return s.client.Get(in.ctx, s.Pprof.Below("/"+name)) }
	}
	for _, c := range []struct {
		wanted bool
		field  *string
		file   string
		read   func() ([]byte, error)
	}{
		{true, &in.own.Goroutines, "goroutine.pb.gz", func() ([]byte, error) { return s.client.Goroutines(in.ctx, s.Pprof) }},
		{true, &in.own.Heap, "heap.pb.gz", func() ([]byte, error) { return s.client.Heap(in.ctx, s.Pprof) }},
		{!in.Attribution, &in.own.MemStats, "memstats.txt", func() ([]byte, error) { return s.client.MemStats(in.ctx, s.Pprof) }},
		{slices.Contains(in.Profiles, "block"), &in.own.Block, "block.pb.gz", named("block")},
		{slices.Contains(in.Profiles, "mutex"), &in.own.Mutex, "mutex.pb.gz", named("mutex")},
	} {
		if !c.wanted {
			continue
		}
		data, err := c.read()
		if err != nil {
			return err
		}
		*c.field = in.save(c.file, data)
	}
	return nil
}

// saveWiring runs last, when lazy informers have started. Most subjects publish no wiring. Those of several processes are
// joined list by list.
func (t *trial) saveWiring() {
	t.mu.Lock()
	defer t.mu.Unlock()
	joined := map[string]any{}
	for _, alike := range lists.GroupBy(t.instances, func(in *instance) string { return in.of }) {
		s := cmp.Or(lists.Map(alike, func(in *instance) *subject { return in.subject })...)
		if !s.hasMetrics() || !strings.HasSuffix(s.Metrics.URL, "/metrics") || s.FindMetrics || t.Brief {
			return
		}
		var own map[string]any
		data, err := s.client.Get(t.ctx, probe.Endpoint{URL: strings.TrimSuffix(s.Metrics.URL, "/metrics") + "/debug/wiring", Token: s.Metrics.Token})
		if err != nil || json.Unmarshal(data, &own) != nil {
			return
		}
		for key, value := range own {
			if earlier, isList := joined[key].([]any); isList {
				more, _ := value.([]any)
				value = slices.Concat(earlier, more)
			}
			joined[key] = value
		}
	}
	data, _ := json.Marshal(joined) // It was JSON before.
	t.record.Captures["wiring.json"] = t.redactor.labels(data)
}
