package trial

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/bench/internal/scrape"
	"github.com/reconbench/reconbench/bench/result"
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
func (t *trial) save(name string, data []byte) string {
	name = fmt.Sprintf("phase%d/%s", t.phaseIndex+1, name)
	t.record.Captures[name] = data
	return name
}

func (t *trial) saveScrape(end string) (string, error) {
	if !t.subject.hasMetrics() {
		return "", nil
	}
	text, _, err := t.scrape(t.ctx)
	if err != nil {
		return "", err
	}
	if _, err := scrape.Parse(text); err != nil {
		return "", invalid("a scrape failed", err)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(t.redactor.labels(text)) // A bytes.Buffer takes any write.
	_ = w.Close()
	return t.save(fmt.Sprintf("metrics%d-%s.txt.gz", len(t.phase.Spans)+1, end), packed.Bytes()), nil
}

func (t *trial) beginSpan() error {
	s := t.subject
	if s == nil || t.Brief {
		return nil
	}
	var err error
	if s.span.scrape, err = t.saveScrape("first"); err != nil {
		return err
	}
	if t.largePage && s.hasPprof() {
		// Otherwise the phase would pay for collecting the scrape's garbage.
		if _, err := s.client.Heap(t.ctx, s.Pprof); err != nil {
			return invalid("a profile could not be read", err)
		}
	}
	usage, err := s.process.Usage()
	if err != nil {
		return err
	}
	s.span.cpu = usage.CPU
	s.serving.Store(0)
	if slices.Contains(t.Profiles, "cpu") && s.hasPprof() {
		if s.span.cpuProfile, err = s.client.StartCPUProfile(t.ctx, s.Pprof); err != nil {
			return invalid("a profile could not be read", err)
		}
	}
	return nil
}

func (t *trial) endSpan() error {
	s := t.subject
	if s == nil || t.Brief {
		return nil
	}
	start, serving := s.span, time.Duration(s.serving.Load())
	usage, err := s.process.Usage()
	if err != nil {
		return err
	}
	last, err := t.saveScrape("last")
	if err != nil {
		return err
	}
	t.phase.Spans = append(t.phase.Spans, result.Span{
		First: start.scrape, Since: start.since, Last: last, CPUSeconds: (usage.CPU - start.cpu).Seconds(), ScrapeSeconds: serving.Seconds(),
	})
	t.phase.PeakRSS = max(t.phase.PeakRSS, usage.PeakRSS)

	s.span = spanStart{since: last}
	if start.cpuProfile != nil {
		data, err := start.cpuProfile.Finish()
		if err != nil {
			return invalid("a profile could not be read", err)
		}
		t.phase.CPU = t.save("cpu.pb.gz", data)
	}
	return nil
}

func (t *trial) captureProfiles() error {
	s := t.subject
	if !s.hasPprof() || t.Brief {
		return nil
	}
	named := func(name string) func() ([]byte, error) {
		return func() ([]byte, error) { return s.client.Get(t.ctx, s.Pprof.Below("/"+name)) }
	}
	for _, c := range []struct {
		wanted bool
		field  *string
		file   string
		read   func() ([]byte, error)
	}{
		{true, &t.phase.Goroutines, "goroutine.pb.gz", func() ([]byte, error) { return s.client.Goroutines(t.ctx, s.Pprof) }},
		{true, &t.phase.Heap, "heap.pb.gz", func() ([]byte, error) { return s.client.Heap(t.ctx, s.Pprof) }},
		{!t.Attribution, &t.phase.MemStats, "memstats.txt", func() ([]byte, error) { return s.client.MemStats(t.ctx, s.Pprof) }},
		{slices.Contains(t.Profiles, "block"), &t.phase.Block, "block.pb.gz", named("block")},
		{slices.Contains(t.Profiles, "mutex"), &t.phase.Mutex, "mutex.pb.gz", named("mutex")},
	} {
		if !c.wanted {
			continue
		}
		data, err := c.read()
		if err != nil {
			return err
		}
		*c.field = t.save(c.file, data)
	}
	return nil
}

// saveWiring runs last, when lazy informers have started. Most subjects publish no wiring.
func (t *trial) saveWiring() {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.subject
	if !s.hasMetrics() || !strings.HasSuffix(s.Metrics.URL, "/metrics") || s.FindMetrics || t.Brief {
		return
	}
	wiring := probe.Endpoint{URL: strings.TrimSuffix(s.Metrics.URL, "/metrics") + "/debug/wiring", Token: s.Metrics.Token}
	if data, err := s.client.Get(t.ctx, wiring); err == nil && json.Valid(data) {
		t.record.Captures["wiring.json"] = t.redactor.labels(data)
	}
}
