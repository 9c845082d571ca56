package main

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/reconbench/reconbench/bench"
)

// watch has runs show their progress and their logs on stderr, until stop is called.
func watch(runs ...*bench.Options) (stop func()) {
	shown := &progress{out: os.Stderr, terminal: isTerminal(os.Stderr)}
	for _, run := range runs {
		also := run.Progress
		run.Log, run.Progress = shown, func(p bench.Progress) {
			if also != nil {
				also(p)
			}
			shown.update(p)
		}
	}
	return shown.stop
}

// progress shows where a run is. On a terminal it redraws one line, and counts down between updates. Elsewhere it
// prints a line for each step.
type progress struct {
	out      *os.File
	terminal bool

	mu sync.Mutex
	// bar is nil while none is shown.
	bar            *progressbar.ProgressBar
	redraw         *time.Timer
	current        bench.Progress
	began, updated time.Time
	filled         int
}

const barSteps, barWidth, sideWidth = 1000, 16, 24

// Write ends the bar to make way for a line of the log. The next update starts a new one.
func (p *progress) Write(line []byte) (int, error) {
	p.stop()
	return p.out.Write(line)
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		p.redraw.Stop()
		_ = p.bar.Clear()
		p.bar = nil
	}
}

func (p *progress) update(now bench.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current, p.updated = now, time.Now()
	if p.bar != nil && now.Note+now.Rerun != "" {
		_ = p.bar.Clear()
	}
	if now.Note != "" {
		fmt.Fprintln(p.out, now.Note)
	}
	if now.Rerun != "" {
		fmt.Fprintf(p.out, "trial %d was invalid and runs again: %s\n", now.Trial, now.Rerun)
	}
	if !p.terminal {
		fmt.Fprintln(p.out, describeProgress(now))
		return
	}
	if p.bar == nil {
		p.began, p.filled, p.redraw = time.Now(), 0, time.AfterFunc(time.Second, p.tick)
		p.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(p.out), progressbar.OptionSetWidth(barWidth),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetRenderBlankState(true))
	}
	p.draw()
}

func (p *progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		p.draw()
	}
}

func (p *progress) draw() {
	now := p.current
	now.Side, now.Left = runewidth.Truncate(now.Side, sideWidth, "…"), max(time.Second, now.Left-time.Since(p.updated))
	// The estimate can grow, but a bar that goes back reads as a fault.
	p.filled = max(p.filled, int(barSteps*time.Since(p.began)/(time.Since(p.began)+now.Left)))
	text := describeProgress(now)
	if columns, _, err := term.GetSize(int(p.out.Fd())); err == nil && columns > 0 {
		// A line that wraps cannot be redrawn.
		text = runewidth.Truncate(text, max(1, columns-barWidth-11), "…")
	}
	p.bar.Describe(text)
	_ = p.bar.Set(min(p.filled, barSteps-1))
	p.redraw.Reset(time.Second)
}

func describeProgress(p bench.Progress) string {
	if p.Search != "" {
		return fmt.Sprintf("%s  %s of the budget left", p.Search, p.Left.Round(time.Second))
	}
	if p.Attribution {
		p.Side += " (attribution)"
	}
	format := "trial %d/%d  %s  %s  about %s left"
	if p.Plans {
		format = "%d/%d plans  %s  %s  %s of the budget left"
	} else if p.Open {
		format = "trial %d/%d+  %s  %s  %s or more left"
	}
	return fmt.Sprintf(format, p.Trial, p.Trials, p.Side, cmp.Or(p.Phase, "starting"), p.Left.Round(time.Second))
}
